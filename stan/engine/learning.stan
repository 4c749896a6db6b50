{#- What a learner knows. A node is the state after one distinct history of updates; nodes are sorted by the length of
that history, so each generation follows from the last in one vectorised call, for all participants at once.
history.py builds the nodes, and has an example. -#}
{% from "calls.stan" import call, look_up %}
{% from "choice.stan" import choose %}

{% macro data() %}
  int n_nodes;
  int n_generations;
  array[n_generations + 1] int generation_start;
  array[n_nodes] int parent;
  array[n_parameters, n_nodes] int node_index;
  array[n_columns] vector[n_nodes] node_column;
  vector[n_nodes] node_option;
  array[n_options, n_cells] int cell_node;
  // In a replay the nodes are the sequences' own states, and the cells are trials, sorted by position.
  int n_steps;
  array[n_steps + 1] int step_start;
  array[n_steps > 0 ? n_options : 0] vector[n_cells] chance;
  vector[n_steps > 0 ? n_cells : 0] feedback;
  vector[2] outcomes;
{% endmacro %}

{% macro states(card, prefix, rows="gathered") %}
  {% if card.states %}
  {% for state in card.states %}
  vector[n_nodes] state{{ loop.index0 }};
  {% endfor %}
  for (g in 1 : n_generations) {
    int from = generation_start[g];
    int to = generation_start[g + 1] - 1;
    {% for stage in ("initial", "next") %}
    if (g {{ "==" if stage == "initial" else ">" }} 1) {
      {% set known = {} %}
      {% for state in card.states if stage == "next" %}
      {% set _ = known.update({state: "before%d" % loop.index0}) %}
      vector[to - from + 1] before{{ loop.index0 }} = {{ look_up("state%d" % loop.index0, "parent", rows) }};
      {% endfor %}
      {% for state in card.states %}
      state{{ loop.index0 }}[from : to] = {{ call(card, prefix, stage ~ "_" ~ state, "node", rows, "node_option", "", known) }};
      {% endfor %}
    }
    {% endfor %}
  }
  {% endif %}
{% endmacro %}

{#- Simulated learners follow their own choices. For REPLAY the result is the choices and then the outcomes. For
ACCURACY it is the mean probability of choosing the option that pays best, which `result_of` names. -#}
{% macro replay(card, prefix) %}
  {% if card.states and "utility" in card.arguments %}
  for (t in 1 : n_steps) {
    int from = step_start[t];
    int to = step_start[t + 1] - 1;
    {{ choose(card, prefix) }}
    array[size(choice)] int node;
    vector[size(choice)] taken;
    vector[size(choice)] paid;
    for (c in 1 : size(choice)) {
      int cell = from + c - 1;
      node[c] = cell_node[choice[c], cell];
      taken[c] = option[choice[c], cell];
      paid[c] = outcomes[1 + bernoulli_rng(chance[choice[c], cell])];
      if (computation == REPLAY) {
        result[cell] = choice[c];
        result[n_cells + cell] = paid[c];
      } else {
        result[1] += softmax(logit[ : , c])[result_of[cell]] / n_cells;
      }
    }
    {% set known = {"outcome": "paid", "option": "taken"} %}
    {% for state in card.states %}
    {% set _ = known.update({state: "state%d[node]" % loop.index0}) %}
    {% endfor %}
    {% for state in card.states %}
    vector[size(choice)] after{{ loop.index0 }} = {{ call(card, prefix, "next_" ~ state, "cell", "gathered", "", "", known) }};
    {% endfor %}
    {% for state in card.states %}
    after{{ loop.index0 }} = feedback[from : to] .* after{{ loop.index0 }} + (1 - feedback[from : to]) .* state{{ loop.index0 }}[node];
    state{{ loop.index0 }}[node] = after{{ loop.index0 }};
    {% endfor %}
  }
  {% endif %}
{% endmacro %}
