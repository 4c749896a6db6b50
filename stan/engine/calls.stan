{#- Calls of a model file's functions, whose arguments are matched by name. -#}

{#- The value of one name in the given rows of the cells or the nodes. -#}
{% macro argument(card, name, site, rows, option, node) -%}
  {%- if name in card.parameters -%} theta[{{ site }}_index[{{ card.parameter_number(name) }}{{ rows }}]]
  {%- elif name in card.states -%} state{{ card.states.index(name) }}[{{ node }}]
  {%- elif name == "option" -%} {{ option }}
  {%- else -%} {{ site }}_column[{{ card.columns.index(name) + 1 }}{{ rows }}]
  {%- endif -%}
{%- endmacro %}

{#- `known` holds the names that are already at hand as variables. -#}
{% macro call(card, prefix, function, site, rows, option, node, known={}) -%}
  {{ prefix }}{{ function }}(
  {%- for name in card.arguments[function] -%}
    {{ known[name] if name in known else argument(card, name, site, rows, option, node) }}{{ ", " if not loop.last }}
  {%- endfor -%})
{%- endmacro %}
