{#- Calls of a model file's functions, whose arguments are matched by name.

They are made for some rows of the cells or the nodes. `rows` is one of
    "all"        every row
    "range"      the rows from..to
    "gathered"   the same rows, by a loop that is faster where no gradient is needed -#}

{% macro entries(vector, rows) -%}
  {{ vector }}{{ "[from : to]" if rows != "all" }}
{%- endmacro %}

{% macro look_up(values, index, rows) -%}
  {%- if rows == "gathered" -%} gather({{ values }}, {{ index }}, from, to)
  {%- else -%} {{ values }}[{{ entries(index, rows) }}]
  {%- endif -%}
{%- endmacro %}

{#- The value of one name. `nodes` is the array that has each row's node. -#}
{% macro argument(card, name, site, rows, option, nodes) -%}
  {%- if name in card.parameters -%} {{ look_up("theta", "%s_index[%d]" % (site, card.parameter_number(name)), rows) }}
  {%- elif name in card.states -%} {{ look_up("state%d" % card.states.index(name), nodes, rows) }}
  {%- elif name == "option" -%} {{ entries(option, rows) }}
  {%- else -%} {{ entries("%s_column[%d]" % (site, card.columns.index(name) + 1), rows) }}
  {%- endif -%}
{%- endmacro %}

{#- `known` holds the names that are already at hand as variables. -#}
{% macro call(card, prefix, function, site, rows, option, nodes, known={}) -%}
  {{ prefix }}{{ function }}(
  {%- for name in card.arguments[function] -%}
    {{ known[name] if name in known else argument(card, name, site, rows, option, nodes) }}{{ ", " if not loop.last }}
  {%- endfor -%})
{%- endmacro %}
