{#- The updates of the means and SDs: given the units, and together with them. -#}
{% import "hierarchy.stan" as hierarchy %}
{% from "gibbs/state.stan" import describe, log_hyperprior, log_prior %}

{#- A standard normal that follows `standard`. A negative relaxation lands on the other side of the mean, which speeds up
whatever the units hold back (Adler, 1981). -#}
{% macro relax(standard, i) -%}
  relaxation[{{ i }}] * {{ standard }} + sqrt(1 - square(relaxation[{{ i }}])) * std_normal_rng()
{%- endmacro %}

{#- Given the rest, the means are normal. -#}
{% macro draw_means() %}
  matrix[n_means, n_means] mu_precision = design_products .* (in_slot * precision * in_slot') + mu_prior_precision;
  matrix[n_means, n_means] mu_root = cholesky_decompose(symmetrize_from_lower_tri(mu_precision));
  vector[n_means] mu_origin = mdivide_left_tri_low(mu_root, rows_dot_product(design' * b, in_slot * precision));
  vector[n_means] standard = mu_root' * head(population, n_means) - mu_origin;
  for (i in 1 : n_means) {
    standard[i] = {{ relax("standard[i]", "i") }};
  }
  population[1 : n_means] = mdivide_right_tri_low((standard + mu_origin)', mu_root)';
{% endmacro %}

{#- Under a flat prior, squares / sigma^2 would be chi-square, and its cube root y nearly normal (Wilson and Hilferty,
1931). That normal is the proposal; the real density and prior decide. -#}
{% macro draw_scales() %}
  row_vector[n_scales] squares = columns_dot_self(b - {{ hierarchy.unit_means("head(population, n_means)") }}) * has_scale;
  for (s in 1 : n_scales) {
    real freedom = n_units * sum(has_scale[ : , s]) - 1;
    real y_mean = cbrt(freedom) * (1 - 2 / (9 * freedom));
    real y_sd = cbrt(freedom) * sqrt(2 / (9 * freedom));
    real sigma = square(population[n_means + s]);
    real y = cbrt(squares[s] / square(sigma));
    real score = (y - y_mean) / y_sd;
    real new_score = {{ relax("score", "n_means + s") }};
    real new_y = y_mean + y_sd * new_score;
    if (new_y > 0) {
      real new_sigma = sqrt(squares[s] / new_y ^ 3);
      real log_ratio = (1.5 * freedom - 1) * log(new_y / y) - 0.5 * (new_y ^ 3 - y ^ 3);
      log_ratio += {{ hierarchy.scale_prior("new_sigma") }} - {{ hierarchy.scale_prior("sigma") }};
      log_ratio += 0.5 * (square(new_score) - square(score));
      if (log(uniform_rng(0, 1)) < log_ratio) {
        population[n_means + s] = sqrt(new_sigma);
      }
    }
  }
{% endmacro %}

{#- Steps are of nearly one length, either way, since short ones waste a pass (Yang and Rodriguez, 2013). -#}
{% macro propose_for_population() %}
  real length = (bernoulli_rng(0.5) ? 1 : -1) * normal_rng(0.95, 0.3);
  new_population = population + length * step[move] * direction[move];
  possible = min(tail(new_population, n_scales)) > 0;
  if (possible) {
    {{ describe("new_") }}
    new_b = each_solve_transposed(new_root, z + new_origin);
  }
{% endmacro %}

{% macro accept_for_population() %}
  real log_ratio = negative_infinity();
  if (possible) {
    // With z fixed, the Jacobian of each b is one over its root's determinant.
    real there = sum(new_log_lik + {{ log_prior("new_b", "new_") }} - new_log_root) + {{ log_hyperprior("new_") }};
    real here = sum(log_lik + {{ log_prior("b") }} - log_root) + {{ log_hyperprior("") }};
    log_ratio = there - here;
  }
  int accepted = log(uniform_rng(0, 1)) < log_ratio;
  if (accepted) {
    {% for name in ("b", "log_lik", "population", "mean", "precision", "root", "origin", "log_root", "prior_root") %}
    {{ name }} = new_{{ name }};
    {% endfor %}
  }
  if (tuning) {
    tries[move] += 1;
    step[move] *= exp((accepted - 0.3) / sqrt(tries[move]));
  }
{% endmacro %}
