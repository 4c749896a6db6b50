{#- The move in which each unit accepts or rejects alone. -#}
{% from "gibbs/state.stan" import log_prior %}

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
