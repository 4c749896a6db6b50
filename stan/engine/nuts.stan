{#- The coordinates of Stan's own sampler. It moves in z, and b is a smooth, invertible function of z, chosen so that z is nearly a
standard normal whatever mu and sigma are. The prior below includes the Jacobian, so any choice gives the same posterior.

The idea: a normal prior times a normal likelihood is a normal with

    precision = prior_precision + information
    mean      = (prior_mean * prior_precision + pull) / precision

and b = mean + z / sqrt(precision). With a prior of normal(1, 0.5), whose precision is 4:

    the data say           information   pull   b
    nothing                          0      0   1 + z / 2       the non-centred form, mu + sigma * z
    b is 2, SD 0.29                 12     24   1.75 + z / 4
    b is 2, SD 0.01              10000  20000   2 + z / 100     the centred form: mu and sigma hardly enter

So neither form's funnel appears. Two more steps serve posteriors that are not normal. Each does nothing
at its neutral value, and `Geometry` in geometry.py learns them from earlier draws.

    warp      gives one side a longer tail, where the data bound only the other          neutral: 0, 1, 0
    stretch   lengthens the steps far out, where Phi is flat                             neutral: 0

Some intermediates are named in the template and not in Stan, whose sums round differently with each vector declared. -#}
{% import "hierarchy.stan" as hierarchy %}

{% macro data() %}
  int n_coordinates;  // one per unit and slot, or 0 when this sampler does not run
  array[n_coordinates] int slot_of;
  // A normal approximation to each component's likelihood.
  vector[n_coordinates] information;  // its precision
  vector[n_coordinates] pull;  // its precision times its mean
  array[3] vector[n_coordinates] warp;
  vector[n_coordinates] stretch;
  real stretch_origin;
{% endmacro %}

{% macro parameters() %}
  vector[n_coordinates ? n_means : 0] mu;
  vector<lower=0>[n_coordinates ? n_scales : 0] sigma;
  vector[n_coordinates] z;
{% endmacro %}

{% macro components() %}
  vector[n_coordinates] prior_mean;
  vector[n_coordinates] prior_precision;
  if (n_means) {
    prior_mean = to_vector({{ hierarchy.unit_means("mu") }});
    prior_precision = (has_scale * inv(square(sigma)))[slot_of];
  } else {
    // Without a hierarchy the prior is a standard normal.
    prior_mean = 0 * z;
    prior_precision = 1 + prior_mean;
  }
  vector[n_coordinates] posterior_sd = inv(sqrt(prior_precision + information));
  // A hyperbola: far out, the warp's slope is warp[2] - warp[3] on the left and warp[2] + warp[3] on the right.
  vector[n_coordinates] bend = sqrt(1 + square(z));
  {% set skewed = "warp[1] + warp[2] .* z + warp[3] .* bend" %}
  // The posterior mean is posterior_sd^2 * weighted_means, so unstretched = posterior mean + posterior_sd * skewed.
  {% set weighted_means = "(prior_mean .* prior_precision + pull)" %}
  vector[n_coordinates] unstretched = posterior_sd .* ({{ skewed }} + posterior_sd .* {{ weighted_means }});
  // b = unstretched + stretch * (unstretched - stretch_origin)^3
  vector[n_coordinates] growth = stretch .* square(unstretched - stretch_origin);
  vector[n_coordinates] b = unstretched + growth .* (unstretched - stretch_origin);
{% endmacro %}

{% macro prior() %}
  // The derivative of b by z, by the chain rule.
  {% set warp_slope = "(warp[2] + warp[3] .* z ./ bend)" %}
  {% set stretch_slope = "(1 + 3 * growth)" %}
  {% set jacobian_terms %}posterior_sd .* {{ warp_slope }} .* {{ stretch_slope }}{% endset %}
  // log normal(b | prior_mean, 1 / sqrt(prior_precision)) + log(jacobian_terms), with one logarithm for both.
  target += 0.5 * (sum(log(prior_precision .* square({{ jacobian_terms }}))) - dot_product(prior_precision, square(b - prior_mean)));
  if (n_means) {
    target += {{ hierarchy.mean_prior("mu") }} + {{ hierarchy.scale_prior("sigma") }};
  }
{% endmacro %}
