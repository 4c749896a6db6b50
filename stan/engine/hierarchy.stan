{#- Participants' parameters and their priors.

A slot is one parameter at one level; a unit is a participant or, when pooled, a group. On the probit scale a unit's
slots are `basis` times its independent normal components b: the slots themselves, or a shared term plus shifts.

Only operations that keep Stan's struct-of-arrays layout appear here (`stanc --O1 --debug-mem-patterns` lists it); one
append_row would slow the whole model threefold. -#}

{% macro sparse_data(name, rows) %}
  int {{ name }}_size;
  vector[{{ name }}_size] {{ name }}_values;
  array[{{ name }}_size] int {{ name }}_columns;
  array[{{ rows }} + 1] int {{ name }}_starts;
{% endmacro %}

{% macro times(name, rows, x) -%}
  csr_matrix_times_vector({{ rows }}, n_free, {{ name }}_values, {{ name }}_columns, {{ name }}_starts, {{ x }})
{%- endmacro %}

{% macro data() %}
  int n_free;
  int n_theta;  // fixed parameters follow the free ones, with no width
  int n_means;  // 0 where nothing is shared
  int n_scales;
  {{ sparse_data("basis", "n_theta") }}
  matrix[n_means, n_means] mean_basis;
  array[n_free] int mean_of;
  array[n_free] int scale_of;
  vector[n_theta] lowest;
  vector[n_theta] width;
  real mu_scale;
  real sigma_scale;
  int sigma_is_cauchy;
  // A normal approximation to each component's likelihood. It sets the sampler's coordinates, not the posterior.
  vector[n_free] information;
  vector[n_free] pull;
  {{ sparse_data("mixing", "n_free") }}
  array[3] vector[n_free] warp;
  vector[n_free] stretch;
  real stretch_origin;
{% endmacro %}

{% macro parameters() %}
  vector[n_means] mu;
  vector<lower=0>[n_scales] sigma;
  vector[n_free] z;
{% endmacro %}

{#- z is b standardised by its approximate posterior given mu and sigma. With no information that is the non-centred
form, with much the centred one, so neither funnel appears. `mixing` restores a unit's correlations, and `warp` the skew
of a parameter that the data bound on one side only. `stretch` lengthens the steps far out, where Phi is flat. -#}
{% macro components() %}
  vector[n_free] m;
  vector[n_free] precision;
  if (n_means) {
    m = mu[mean_of];
    precision = inv(square(sigma))[scale_of];
  } else {
    m = 0 * z;
    precision = 1 + m;
  }
  vector[n_free] spread = inv(sqrt(precision + information));
  vector[n_free] u = {{ times("mixing", "n_free", "z") }};
  vector[n_free] bend = sqrt(1 + square(u));
  vector[n_free] v = spread .* (warp[1] + warp[2] .* u + warp[3] .* bend + spread .* (m .* precision + pull));
  vector[n_free] growth = stretch .* square(v - stretch_origin);
  vector[n_free] b = v + growth .* (v - stretch_origin);
{% endmacro %}

{% macro prior() %}
  // b ~ normal(m, 1 / sqrt(precision)), and the Jacobian of z -> b.
  target += 0.5 * (sum(log(precision .* square(spread .* (warp[2] + warp[3] .* u ./ bend) .* (1 + 3 * growth)))) - dot_product(precision, square(b - m)));
  if (n_means) {
    mean_basis * mu ~ normal(0, mu_scale);
    if (sigma_is_cauchy) {
      sigma ~ cauchy(0, sigma_scale);
    } else {
      sigma ~ normal(0, sigma_scale);
    }
  }
{% endmacro %}

{% macro theta() -%}
  lowest + width .* Phi({{ times("basis", "n_theta", "b") }})
{%- endmacro %}
