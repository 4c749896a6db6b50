{#- Participants' parameters and their priors, for both samplers.

A slot is one parameter at one level; a unit is a participant or, when pooled, a group. A unit has a normal component b
per slot, and its slots are `basis` times those: the components themselves, or a shared term plus shifts. The samplers
know the model only through these macros:

    unit_means       each unit's expected components: a design times the coefficients `mu`. Groups are its columns
    unit_precision   the precision matrix of one unit's components around those, from the SDs `sigma`
    mean_prior, scale_prior
    theta            the link from all components to the values that a model file's functions get

Only operations that keep Stan's struct-of-arrays layout appear here (`stanc --O1 --debug-mem-patterns` lists it); one
append_row would slow the gradient threefold. -#}

{% macro data() %}
  int n_units;
  int n_slots;
  int n_theta;  // fixed parameters follow the free ones, with no width
  int n_means;  // 0 where nothing is shared
  int n_scales;
  int basis_size;  // a sparse matrix, by rows
  vector[basis_size] basis_values;
  array[basis_size] int basis_columns;
  array[n_theta ? n_theta + 1 : 0] int basis_starts;
  vector[n_theta] lowest;
  vector[n_theta] width;
  matrix[n_units, n_means] design;  // each unit's value of the term that a mean multiplies
  matrix[n_means, n_slots] in_slot;  // 1 for the component that a mean belongs to
  matrix[n_slots, n_scales] has_scale;  // 1 for a component's SD
  matrix[n_means, n_means] mean_basis;
  real mu_scale;
  real sigma_scale;
  int sigma_is_cauchy;
{% endmacro %}

{% macro unit_means(mu) -%}
  design * diag_pre_multiply({{ mu }}, in_slot)
{%- endmacro %}

{#- Without a hierarchy the components are standard normals. -#}
{% macro unit_precision(sigma) -%}
  n_scales ? diag_matrix(has_scale * inv_square({{ sigma }})) : identity_matrix(n_slots)
{%- endmacro %}

{% macro mean_prior(mu) -%}
  normal_lpdf(mean_basis * {{ mu }} | 0, mu_scale)
{%- endmacro %}

{% macro scale_prior(sigma) -%}
  (sigma_is_cauchy ? cauchy_lpdf({{ sigma }} | 0, sigma_scale) : normal_lpdf({{ sigma }} | 0, sigma_scale))
{%- endmacro %}

{% macro theta(b) -%}
  lowest + width .* Phi(csr_matrix_times_vector(n_theta, n_units * n_slots, basis_values, basis_columns, basis_starts, {{ b }}))
{%- endmacro %}
