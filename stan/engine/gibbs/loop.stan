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

The proposals are data, which proposals.py and moves.py learn in warm-up. Poor ones slow the chain but cannot bias it.
The loop runs among the transformed data, since only there does `print` hand over each draw as it comes. -#}
{% import "hierarchy.stan" as hierarchy %}
{% from "gibbs/state.stan" import declare, describe, log_hyperprior, log_prior %}
{% from "gibbs/units.stan" import accept_for_units, propose_for_units %}
{% from "gibbs/population.stan" import accept_for_population, draw_means, draw_scales, propose_for_population %}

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
