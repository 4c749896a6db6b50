{#- From utilities to responses. A cell stands for all the trials that the model cannot tell apart. -#}
{% from "calls.stan" import argument, call %}

{% macro data() %}
  int continuous;
  int n_cells;
  int n_options;
  int all_offered;
  array[n_parameters, n_cells] int cell_index;
  array[n_columns] vector[n_cells] cell_column;
  // The options of each cell, the most often chosen first.
  array[n_options] vector[n_cells] option;
  array[n_options] vector[n_cells] offered;
  array[n_options] vector[n_cells] chosen;
  vector[n_cells] response;
  array[n_cells] int result_of;
{% endmacro %}

{% macro transformed_data() %}
  vector[n_cells] minus_trials = zeros_vector(n_cells);
  int any_mixed = 0;
  for (k in 1 : n_options) {
    minus_trials -= chosen[k];
    any_mixed = any_mixed || (k > 1 && sum(chosen[k]) > 0);
  }
{% endmacro %}

{% macro add(weights, values, total) -%}
  {% if total %}target += dot_product({{ weights }}, {{ values }});{% else %}log_lik += {{ weights }} .* {{ values }};{% endif %}
{%- endmacro %}

{% macro of_option(card, prefix, function, k, known={}) -%}
  {{ call(card, prefix, function, "cell", "", "option[%s]" % k, "cell_node[%s]" % k, known) }}
{%- endmacro %}

{% macro likelihood(card, prefix, total) %}
  {% if "utility" in card.arguments %}
  if (!continuous) {
    {% set known = {} %}
    {% for name in card.parameters if name in card.arguments.utility or name == card.inverse_temperature %}
    {% set _ = known.update({name: "p%d" % loop.index}) %}
    vector[n_cells] p{{ loop.index }} = {{ argument(card, name, "cell", "") }};
    {% endfor %}
    // Softmax relative to the most often chosen option, whose odds cannot overflow where the posterior has mass.
    vector[n_cells] first = {{ of_option(card, prefix, "utility", 1, known) }};
    vector[n_cells] odds;
    for (k in 2 : n_options) {
      vector[n_cells] advantage = {{ known[card.inverse_temperature] ~ " .* " if card.inverse_temperature }}({{ of_option(card, prefix, "utility", "k", known) }} - first);
      if (!all_offered) {
        // exp(-1000) is exactly 0, so an option that is not on offer adds nothing to the odds.
        advantage = offered[k] .* advantage - 1000 * (1 - offered[k]);
      }
      if (k == 2) {
        odds = 1 + exp(advantage);
      } else {
        odds += exp(advantage);
      }
      if (any_mixed) {
        {{ add("chosen[k]", "advantage", total) }}
      }
    }
    {{ add("minus_trials", "log(odds)", total) }}
  }
  {% endif %}
  {% if card.response_sd %}
  if (continuous) {
    vector[n_cells] noise = {{ argument(card, card.response_sd, "cell", "") }};
    vector[n_cells] residual = (response - {{ of_option(card, prefix, "response_mean", 1) }}) ./ noise;
    {{ add("minus_trials", "(0.5 * (square(residual) + log(2 * pi())) + log(noise))", total) }}
  }
  {% endif %}
{% endmacro %}

{#- Each latent for the first option, which is the chosen one. -#}
{% macro latents(card, prefix) %}
  {% for name in card.latents %}
  result[{{ loop.index0 }} * n_cells + 1 : {{ loop.index }} * n_cells] =
    {{ of_option(card, prefix, name, 1) if name in card.arguments else argument(card, name, "cell", "", "option[1]", "cell_node[1]") }};
  {% endfor %}
{% endmacro %}

{#- Sets `choice` for the cells from..to, and `logit` for each of their options, which is -1e30 if not on offer. -#}
{% macro choose(card, prefix) %}
  matrix[n_options, to - from + 1] logit;
  array[to - from + 1] int choice;
  for (k in 1 : n_options) {
    logit[k] = ({{ argument(card, card.inverse_temperature, "cell", ", from : to") ~ " .* " if card.inverse_temperature }}
      {{ call(card, prefix, "utility", "cell", ", from : to", "option[k, from : to]", "cell_node[k, from : to]") }}
      - 1e30 * (1 - offered[k, from : to]))';
  }
  for (c in 1 : size(choice)) {
    choice[c] = categorical_logit_rng(logit[ : , c]);
  }
{% endmacro %}

{% macro responses(card, prefix) %}
  {% if "utility" in card.arguments %}
  if (!continuous) {
    int from = 1;
    int to = n_cells;
    {{ choose(card, prefix) }}
    result = to_vector(choice);
  }
  {% endif %}
  {% if card.response_sd %}
  if (continuous) {
    result = to_vector(normal_rng({{ of_option(card, prefix, "response_mean", 1) }},
                                  {{ argument(card, card.response_sd, "cell", "") }}));
  }
  {% endif %}
{% endmacro %}
