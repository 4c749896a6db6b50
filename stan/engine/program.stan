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
  int computation;  // what `result` is to hold: one of the constants below
  int n_result;
  int n_parameters;
  int n_columns;
  int n_given;  // parameter values that are passed in, when the program evaluates and does not sample
  {{ hierarchy.data() }}
  {{ choice.data() }}
  {% if learns %}{{ learning.data() }}{% endif %}
}
transformed data {
  {# From `Computation` in program.py, which says what each means. #}
  {% for computation in computations %}
  int {{ computation.name }} = {{ computation.value }};
  {% endfor %}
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
    if (computation != SAMPLE && model_number == {{ loop.index }}) {
      {{ learning.states(card, prefix) }}
      if (computation == LOG_LIKELIHOOD) {
        vector[n_cells] log_lik = zeros_vector(n_cells);
        {{ choice.likelihood(card, prefix, total=false) }}
        for (c in 1 : n_cells) {
          result[result_of[c]] += log_lik[c];
        }
      } else if (computation == LATENTS) {
        {{ choice.latents(card, prefix) }}
      } else if (computation == RESPONSES) {
        {{ choice.responses(card, prefix) }}
      } else if (computation == REPLAY || computation == ACCURACY) {
        {{ learning.replay(card, prefix) }}
      }
    }
    {% endfor %}
  }
}
