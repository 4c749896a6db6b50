{#- Metropolis-within-Gibbs. Given the population, units are independent, so each accepts or rejects alone.

A *pass* computes every unit's likelihood once, and serves one move:

    units        Each unit *jumps* to a point drawn from its own proposal, which crosses between modes, or *walks* a
                 random step, or *slides* in one parameter, which leads out of the long tails near a bound. The
                 population's means and SDs are then drawn given the units, which needs no likelihood.
    population   The means and SDs move along one direction, and carry the units with them.

Both work in standardised coordinates z. A normal approximation to a unit's likelihood, with the precision `curvature`,
times the population's normal gives a normal; z is the unit's distance from that one's mean, in its SDs. Where the data
say nothing z is the non-centred form, and where they say much it is the centred one. So z hardly depends on the
population: one proposal for z serves throughout, and a move of the population that keeps every z is usually accepted.

The proposals are data, which proposals.py learns in warm-up. Poor ones slow the chain but cannot bias it.
The loop runs among the transformed data, since only there does `print` hand over each draw as it comes. -#}
{% import "hierarchy.stan" as hierarchy %}

{% macro data() %}
  int n_starts;  // the chain begins anew at each
  int n_draws;  // per start
  int passes_per_draw;
  int tuning;
  array[n_starts] matrix[n_units, n_slots] first_b;
  array[n_starts] vector[n_means + n_scales] first_population;
  vector[n_starts ? n_means + n_scales : 0] relaxation;
  int n_moves;
  array[n_moves] int schedule;  // in turn: 0 for the units, or the number of a direction
  int n_directions;
  array[n_directions] vector[n_means + n_scales] direction;
  array[n_starts ? n_slots : 0, n_slots] vector[n_units] curvature;
  matrix[n_starts ? n_units : 0, n_slots] slope;  // of the approximate log-likelihood, at b = 0
  // A unit's jumps come from a mixture of multivariate t distributions in z, and some from the population.
  int n_bumps;
  array[n_bumps] vector[n_units] bump_share;
  array[n_bumps] matrix[n_units, n_slots] bump_centre;
  array[n_bumps, n_slots, n_slots] vector[n_units] bump_root;
  vector[n_starts ? n_units : 0] population_share;  // of the jumps
  vector[n_starts ? n_units : 0] walk_share;  // of a unit's moves
  vector[n_starts ? n_units : 0] slide_share;
  int n_axes;
  matrix[n_axes, n_slots] axis;  // the lines along which one slot or one component changes alone
  vector[n_starts ? 2 : 0] walk_lengths;  // the shortest and longest, in SDs of a bump
  vector[n_starts ? 2 : 0] slide_lengths;  // the same in SDs of the population
{% endmacro %}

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

{#- The density of a jump to the point `b`, which is `z` and has the density `log_prior` in the population. -#}
{% macro jump_density(name, z, log_prior) %}
  vector[n_units] {{ name }} = each_mixture_density({{ z }}, bump_height, bump_centre, bump_root, degrees);
  {{ name }} = log((1 - population_share) .* exp(log_root) .* {{ name }} + population_share .* exp({{ log_prior }}));
{% endmacro %}

{% macro log_uniform(limits) -%}
  {{ limits }}[1] * ({{ limits }}[2] / {{ limits }}[1]) ^ uniform_rng(0, 1)
{%- endmacro %}

{% macro propose_for_units() %}
  row_vector[n_slots] noise;
  for (u in 1 : n_units) {
    real pick = uniform_rng(0, 1);
    if (pick < slide_share[u] + walk_share[u]) {
      kind[u] = pick < slide_share[u] ? SLIDE : WALK;
    } else {
      kind[u] = uniform_rng(0, 1) < population_share[u] ? JUMP_BY_POPULATION : JUMP_BY_BUMP;
    }
    int k = 1;
    real left = uniform_rng(0, 1) - bump_share[1, u];
    while (left > 0 && k < n_bumps) {
      k += 1;
      left -= bump_share[k, u];
    }
    // A t with four degrees of freedom is a normal over the root of the mean of two exponentials.
    real length = kind[u] == WALK ? {{ log_uniform("walk_lengths") }} : sqrt(2 / -log(uniform_rng(0, 1) * uniform_rng(0, 1)));
    for (i in 1 : n_slots) {
      noise[i] = std_normal_rng();
      real coordinate = kind[u] == WALK ? z[u, i] : bump_centre[k, u, i];
      for (j in 1 : i) {
        coordinate += length * bump_root[k, i, j, u] * noise[j];
      }
      new_z[u, i] = coordinate;
    }
  }
  new_b = each_solve_transposed(root, new_z + origin);
  vector[n_axes] axis_sd = inv_sqrt(rows_dot_product(axis * precision, axis));
  for (u in 1 : n_units) {
    if (kind[u] == SLIDE) {
      int a = discrete_range_rng(1, n_axes);
      new_b[u] = b[u] + std_normal_rng() * {{ log_uniform("slide_lengths") }} * axis_sd[a] * axis[a];
    } else if (kind[u] == JUMP_BY_POPULATION) {
      for (i in 1 : n_slots) {
        noise[i] = std_normal_rng();
      }
      new_b[u] = mean[u] + mdivide_right_tri_low(noise, prior_root);
    }
  }
  new_z = each_multiply_transposed(root, new_b) - origin;
{% endmacro %}

{% macro accept_for_units() %}
  vector[n_units] log_prior = {{ log_prior("b") }};
  vector[n_units] new_log_prior = {{ log_prior("new_b") }};
  {{ jump_density("jump_back", "z", "log_prior") }}
  {{ jump_density("jump_there", "new_z", "new_log_prior") }}
  for (u in 1 : n_units) {
    real log_ratio = new_log_lik[u] + new_log_prior[u] - log_lik[u] - log_prior[u];
    if (kind[u] == JUMP_BY_BUMP || kind[u] == JUMP_BY_POPULATION) {
      log_ratio += jump_back[u] - jump_there[u];
    }
    // A ratio that is not a number rejects.
    if (log(uniform_rng(0, 1)) < log_ratio) {
      b[u] = new_b[u];
      log_lik[u] = new_log_lik[u];
    }
  }
{% endmacro %}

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

{#- `likelihood` is the code that adds each unit's log-likelihood at `theta` to `new_log_lik`. -#}
{% macro run(likelihood) %}
  int degrees = 4;
  matrix[n_means, n_means] design_products = design' * design;
  matrix[n_means, n_means] mu_prior_precision = mean_basis' * mean_basis / square(mu_scale);
  array[n_bumps] vector[n_units] bump_height;
  for (k in 1 : n_bumps) {
    real t_constant = lgamma(0.5 * (degrees + n_slots)) - lgamma(0.5 * degrees) - 0.5 * n_slots * log(degrees * pi());
    bump_height[k] = bump_share[k] .* exp(t_constant - each_log_determinant(bump_root[k]));
  }
  {{ declare("") }}
  {{ declare("new_") }}
  matrix[n_units, n_slots] z;
  matrix[n_units, n_slots] new_z;
  int JUMP_BY_BUMP = 1;
  int JUMP_BY_POPULATION = 2;
  int WALK = 3;
  int SLIDE = 4;
  array[n_units] int kind;
  vector[n_directions] step = ones_vector(n_directions);
  vector[n_directions] tries = rep_vector(4, n_directions);
  for (start in 1 : n_starts) {
    b = first_b[start];
    population = first_population[start];
    {{ describe("") }}
    for (pass in 0 : n_draws * passes_per_draw) {
      int move = pass ? schedule[pass % n_moves + 1] : -1;
      int possible = 1;
      z = each_multiply_transposed(root, b) - origin;
      if (move == 0) {
        {{ propose_for_units() }}
      } else if (move > 0) {
        {{ propose_for_population() }}
      } else {
        new_b = b;
      }
      if (possible) {
        vector[n_theta] theta = {{ hierarchy.theta("to_vector(new_b)") }};
        new_log_lik = zeros_vector(n_units);
        {{ likelihood }}
      }
      if (move == 0) {
        {{ accept_for_units() }}
        if (n_means) {
          {{ draw_means() }}
          {{ draw_scales() }}
          {{ describe("") }}
        }
      } else if (move > 0) {
        {{ accept_for_population() }}
      } else {
        // Any point is better than one where the likelihood is undefined.
        log_lik = fmax(new_log_lik, negative_infinity());
      }
      if (pass && pass % passes_per_draw == 0) {
        real lp = sum(log_lik + {{ log_prior("b") }}) + (n_means ? {{ log_hyperprior("") }} : 0);
        print("draw ", append_row(append_row(lp, population), append_row(to_vector(b), append_row(log_lik, step))));
      }
    }
  }
{% endmacro %}
