{#- The program around a family of model files: a Jinja template. Everything that a config can vary is data. -#}
{% import "hierarchy.stan" as hierarchy %}
{% import "choice.stan" as choice %}
{% import "learning.stan" as learning %}
{% import "gibbs/loop.stan" as gibbs %}
{% import "nuts.stan" as nuts %}
functions {
{% include "helpers.stan" %}
{% include "gibbs/each_unit.stan" %}
// x[index[from : to]], without the copy of the indices.
vector gather(vector x, array[] int index, int from, int to) {
  vector[to - from + 1] found;
  for (i in from : to) {
    found[i - from + 1] = x[index[i]];
  }
  return found;
}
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
  {{ gibbs.data() }}
  {{ nuts.data() }}
  {{ choice.data() }}
  {% if learns %}{{ learning.data() }}{% endif %}
}
transformed data {
  {# From `Computation` in program.py, which says what each means. #}
  {% for computation in computations %}
  int {{ computation.name }} = {{ computation.value }};
  {% endfor %}
  {{ choice.transformed_data() }}
  {% set likelihood %}
  {% for card in cards %}
  {% set prefix = "m%d_" % loop.index %}
  if (model_number == {{ loop.index }}) {
    {{ learning.states(card, prefix) }}
    {{ choice.scores(card, prefix, "new_log_lik") }}
  }
  {% endfor %}
  {% endset %}
  if (n_starts) {
    {{ gibbs.run(likelihood) }}
  }
}
parameters {
  vector[n_given] given;
  {{ nuts.parameters() }}
}
model {
  if (n_coordinates) {
    {{ nuts.components() }}
    {{ nuts.prior() }}
    vector[n_theta] theta = {{ hierarchy.theta("b") }};
    {% for card in cards %}
    {% set prefix = "m%d_" % loop.index %}
    if (model_number == {{ loop.index }}) {
      {{ learning.states(card, prefix, "range") }}
      {{ choice.likelihood(card, prefix, total=true) }}
    }
    {% endfor %}
  }
}
generated quantities {
  vector[n_coordinates] component;
  vector[n_result] result = zeros_vector(n_result);
  {
    vector[n_given + n_theta] theta;
    if (n_given) {
      theta = given;
    } else {
      {{ nuts.components() }}
      component = b;
      theta = {{ hierarchy.theta("b") }};
    }
    {% for card in cards %}
    {% set prefix = "m%d_" % loop.index %}
    if (computation != SAMPLE && model_number == {{ loop.index }}) {
      {{ learning.states(card, prefix) }}
      if (computation == LOG_LIKELIHOOD) {
        {{ choice.scores(card, prefix, "result") }}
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
