{#- Where a chain stands. The macros take a prefix x, which is "new_" for a proposed state. -#}
{% import "hierarchy.stan" as hierarchy %}

{#- Sets what follows from a population: the means, then the roots of the SDs, which are nearer normal than SD or log. -#}
{% macro describe(x) %}
  {{ x }}mean = {{ hierarchy.unit_means("head(%spopulation, n_means)" % x) }};
  {{ x }}precision = {{ hierarchy.unit_precision("square(tail(%spopulation, n_scales))" % x) }};
  {{ x }}root = each_cholesky(curvature, {{ x }}precision);
  {{ x }}origin = each_solve({{ x }}root, slope + {{ x }}mean * {{ x }}precision);
  {{ x }}log_root = each_log_determinant({{ x }}root);
  {{ x }}prior_root = cholesky_decompose({{ x }}precision);
{% endmacro %}

{% macro log_prior(b, x="") -%}
  each_normal_log_density({{ b }}, {{ x }}mean, {{ x }}prior_root)
{%- endmacro %}

{#- With the Jacobian of the roots. -#}
{% macro log_hyperprior(x) -%}
  ({{ hierarchy.mean_prior("head(%spopulation, n_means)" % x) }}
   + {{ hierarchy.scale_prior("square(tail(%spopulation, n_scales))" % x) }} + sum(log(tail({{ x }}population, n_scales))))
{%- endmacro %}

{% macro declare(x) %}
  matrix[n_units, n_slots] {{ x }}b;
  vector[n_units] {{ x }}log_lik;
  vector[n_means + n_scales] {{ x }}population;
  matrix[n_units, n_slots] {{ x }}mean;
  matrix[n_slots, n_slots] {{ x }}precision;
  matrix[n_slots, n_slots] {{ x }}prior_root;  // the Cholesky factor of that
  array[n_slots, n_slots] vector[n_units] {{ x }}root;  // and of that plus each unit's curvature
  matrix[n_units, n_slots] {{ x }}origin;  // z = root' * b - origin
  vector[n_units] {{ x }}log_root;
{% endmacro %}
