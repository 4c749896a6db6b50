{#- The program around a family of model files: a Jinja template. Everything that a config can vary is data. -#}
{% import "hierarchy.stan" as hierarchy %}
{% import "choice.stan" as choice %}
{% import "learning.stan" as learning %}
functions {
{% include "helpers.stan" %}
{% for card in cards %}
{{ card.source("m%d_" % loop.index) }}
{% endfor %}
}
data {
  int model_number;
  int job;  // 0 nothing, 1 log-likelihood, 2 latents, 3 responses one step ahead, 4 replay, 5 accuracy in replay
  int n_result;
  int n_parameters;
  int n_columns;
  int n_given;  // parameter values that are passed in, when the program evaluates and does not sample
  {{ hierarchy.data() }}
  {{ choice.data() }}
  {% if learns %}{{ learning.data() }}{% endif %}
}
transformed data {
  {{ choice.transformed_data() }}
}
parameters {
  vector[n_given] given;
  {{ hierarchy.parameters() }}
}
model {
  {{ hierarchy.components() }}
  {{ hierarchy.prior() }}
  vector[n_theta] theta = {{ hierarchy.theta() }};
  {% for card in cards %}
  {% set prefix = "m%d_" % loop.index %}
  if (model_number == {{ loop.index }}) {
    {{ learning.states(card, prefix) }}
    {{ choice.likelihood(card, prefix, total=true) }}
  }
  {% endfor %}
}
generated quantities {
  vector[n_free] component;
  vector[n_result] result = zeros_vector(n_result);
  {
    vector[n_given + n_theta] theta;
    if (n_given) {
      theta = given;
    } else {
      {{ hierarchy.components() }}
      component = b;
      theta = {{ hierarchy.theta() }};
    }
    {% for card in cards %}
    {% set prefix = "m%d_" % loop.index %}
    if (job && model_number == {{ loop.index }}) {
      {{ learning.states(card, prefix) }}
      if (job == 1) {
        vector[n_cells] log_lik = zeros_vector(n_cells);
        {{ choice.likelihood(card, prefix, total=false) }}
        for (c in 1 : n_cells) {
          result[result_of[c]] += log_lik[c];
        }
      } else if (job == 2) {
        {{ choice.latents(card, prefix) }}
      } else if (job == 3) {
        {{ choice.responses(card, prefix) }}
      } else {
        {{ learning.replay(card, prefix) }}
      }
    }
    {% endfor %}
  }
}
