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
  vector[n_free] information;  // its precision
  vector[n_free] pull;  // its precision times its mean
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

{#- The sampler's coordinates. It moves in z, and b is a smooth, invertible function of z, chosen so that z is nearly a
standard normal whatever mu and sigma are. The prior below includes the Jacobian, so any choice gives the same posterior.

The idea: a normal prior times a normal likelihood is a normal with

    precision = prior_precision + information
    mean      = (prior_mean * prior_precision + pull) / precision

and b = mean + z / sqrt(precision). With a prior of normal(1, 0.5), whose precision is 4:

    the data say           information   pull   b
    nothing                          0      0   1 + z / 2       the non-centred form, mu + sigma * z
    b is 2, SD 0.29                 12     24   1.75 + z / 4
    b is 2, SD 0.01              10000  20000   2 + z / 100     the centred form: mu and sigma hardly enter

So neither form's funnel appears. Three more steps serve posteriors that are not independent normals. Each does nothing
at its neutral value, and `Geometry` in geometry.py learns all of them from a pilot run.

    mixing    restores the correlations among one unit's components                      neutral: the identity
    warp      gives one side a longer tail, where the data bound only the other          neutral: 0, 1, 0
    stretch   lengthens the steps far out, where Phi is flat                             neutral: 0

Some intermediates are named in the template and not in Stan, whose sums round differently with each vector declared. -#}
{% macro components() %}
  vector[n_free] prior_mean;
  vector[n_free] prior_precision;
  if (n_means) {
    prior_mean = mu[mean_of];
    prior_precision = inv(square(sigma))[scale_of];
  } else {
    // Without a hierarchy the prior is a standard normal.
    prior_mean = 0 * z;
    prior_precision = 1 + prior_mean;
  }
  vector[n_free] posterior_sd = inv(sqrt(prior_precision + information));
  vector[n_free] correlated = {{ times("mixing", "n_free", "z") }};
  // A hyperbola: far out, the warp's slope is warp[2] - warp[3] on the left and warp[2] + warp[3] on the right.
  vector[n_free] bend = sqrt(1 + square(correlated));
  {% set skewed = "warp[1] + warp[2] .* correlated + warp[3] .* bend" %}
  // The posterior mean is posterior_sd^2 * weighted_means, so unstretched = posterior mean + posterior_sd * skewed.
  {% set weighted_means = "(prior_mean .* prior_precision + pull)" %}
  vector[n_free] unstretched = posterior_sd .* ({{ skewed }} + posterior_sd .* {{ weighted_means }});
  // b = unstretched + stretch * (unstretched - stretch_origin)^3
  vector[n_free] growth = stretch .* square(unstretched - stretch_origin);
  vector[n_free] b = unstretched + growth .* (unstretched - stretch_origin);
{% endmacro %}

{% macro prior() %}
  // The derivative of b by `correlated`, by the chain rule. That of `mixing` is constant, and is left out.
  {% set warp_slope = "(warp[2] + warp[3] .* correlated ./ bend)" %}
  {% set stretch_slope = "(1 + 3 * growth)" %}
  {% set jacobian_terms %}posterior_sd .* {{ warp_slope }} .* {{ stretch_slope }}{% endset %}
  // log normal(b | prior_mean, 1 / sqrt(prior_precision)) + log(jacobian_terms), with one logarithm for both.
  target += 0.5 * (sum(log(prior_precision .* square({{ jacobian_terms }}))) - dot_product(prior_precision, square(b - prior_mean)));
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
