{#- From utilities to responses. A cell stands for all the trials that the model cannot tell apart. -#}
{% from "calls.stan" import argument, call, entries %}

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
  int PORTION = 512;
  vector[n_cells] minus_trials = zeros_vector(n_cells);
  int any_mixed = 0;
  for (k in 1 : n_options) {
    minus_trials -= chosen[k];
    any_mixed = any_mixed || (k > 1 && sum(chosen[k]) > 0);
  }
  // A run of cells with the same result and as many trials shares one logarithm.
  array[n_cells] int ends_run;
  for (c in 1 : n_cells) {
    ends_run[c] = c == n_cells || result_of[c + 1] != result_of[c] || minus_trials[c + 1] != minus_trials[c];
  }
{% endmacro %}

{% macro add(weights, values, total) -%}
  {% if total %}target += dot_product({{ weights }}, {{ values }});{% else %}score += {{ weights }} .* {{ values }};{% endif %}
{%- endmacro %}

{% macro of_option(card, prefix, function, k, known={}, rows="all") -%}
  {{ call(card, prefix, function, "cell", rows, "option[%s]" % k, "cell_node[%s]" % k, known) }}
{%- endmacro %}

{% macro divide(values, total) -%}
  {% if total %}target += dot_product(minus_trials, log({{ values }}));{% else %}divisor = {{ values }};{% endif %}
{%- endmacro %}

{#- A cell's likelihood is exp(score) / divisor^trials. With `total`, adds all cells to the target. Otherwise sets those
two for the cells from..to. -#}
{% macro likelihood(card, prefix, total) %}
  {% set size, rows = ("n_cells", "all") if total else ("to - from + 1", "gathered") %}
  {% if "utility" in card.arguments %}
  if (!continuous) {
    {% set known = {} %}
    {% for name in card.parameters if name in card.arguments.utility or name == card.inverse_temperature %}
    {% set _ = known.update({name: "p%d" % loop.index}) %}
    vector[{{ size }}] p{{ loop.index }} = {{ argument(card, name, "cell", rows) }};
    {% endfor %}
    // Softmax relative to the most often chosen option, whose odds cannot overflow where the posterior has mass.
    vector[{{ size }}] first = {{ of_option(card, prefix, "utility", 1, known, rows) }};
    vector[{{ size }}] odds{{ " = ones_vector(%s)" % size if not total }};
    for (k in 2 : n_options) {
      vector[{{ size }}] advantage = {{ known[card.inverse_temperature] ~ " .* " if card.inverse_temperature }}({{ of_option(card, prefix, "utility", "k", known, rows) }} - first);
      if (!all_offered) {
        // exp(-1000) is exactly 0, so an option that is not on offer adds nothing to the odds.
        advantage = {{ entries("offered[k]", rows) }} .* advantage - 1000 * (1 - {{ entries("offered[k]", rows) }});
      }
      {% if total %}
      if (k == 2) {
        odds = 1 + exp(advantage);
      } else {
        odds += exp(advantage);
      }
      {% else %}
      // The system's exp uses the instructions that this processor has, and that of a whole vector does not.
      for (c in 1 : {{ size }}) {
        odds[c] += exp(advantage[c]);
      }
      {% endif %}
      if (any_mixed) {
        {{ add(entries("chosen[k]", rows), "advantage", total) }}
      }
    }
    {{ divide("odds", total) }}
  }
  {% endif %}
  {% if card.response_sd %}
  if (continuous) {
    vector[{{ size }}] noise = {{ argument(card, card.response_sd, "cell", rows) }};
    vector[{{ size }}] residual = ({{ entries("response", rows) }} - {{ of_option(card, prefix, "response_mean", 1, rows=rows) }}) ./ noise;
    {{ add(entries("minus_trials", rows), "(0.5 * (square(residual) + log(2 * pi())))", total) }}
    {{ divide("noise", total) }}
  }
  {% endif %}
{% endmacro %}

{#- Adds each cell's log-likelihood to its entry of `sums`, in portions that stay in the processor's cache. -#}
{% macro scores(card, prefix, sums) %}
  for (portion in 0 : (n_cells - 1) %/% PORTION) {
    int from = portion * PORTION + 1;
    int to = min(n_cells, from + PORTION - 1);
    vector[to - from + 1] score = zeros_vector(to - from + 1);
    vector[to - from + 1] divisor;
    {{ likelihood(card, prefix, total=false) }}
    real run_score = 0;
    real run_divisor = 1;
    for (c in from : to) {
      run_score += score[c - from + 1];
      run_divisor *= divisor[c - from + 1];
      if (ends_run[c] || c == to || run_divisor > 1e50 || run_divisor < 1e-50) {
        {{ sums }}[result_of[c]] += run_score + minus_trials[c] * log(run_divisor);
        run_score = 0;
        run_divisor = 1;
      }
    }
  }
{% endmacro %}

{#- Each latent for the first option, which is the chosen one. -#}
{% macro latents(card, prefix) %}
  {% for name in card.latents %}
  result[{{ loop.index0 }} * n_cells + 1 : {{ loop.index }} * n_cells] =
    {{ of_option(card, prefix, name, 1) if name in card.arguments else argument(card, name, "cell", "all", "option[1]", "cell_node[1]") }};
  {% endfor %}
{% endmacro %}

{#- Sets `choice` for the cells from..to, and `logit` for each of their options, which is -1e30 if not on offer. -#}
{% macro choose(card, prefix) %}
  matrix[n_options, to - from + 1] logit;
  array[to - from + 1] int choice;
  for (k in 1 : n_options) {
    logit[k] = ({{ argument(card, card.inverse_temperature, "cell", "gathered") ~ " .* " if card.inverse_temperature }}
      {{ call(card, prefix, "utility", "cell", "gathered", "option[k]", "cell_node[k]") }}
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
                                  {{ argument(card, card.response_sd, "cell", "all") }}));
  }
  {% endif %}
{% endmacro %}
