// max(x, 0). Unlike fmax, this keeps Stan's fast layout for vectors of parameters.
vector positive_part(vector x) {
  return 0.5 * (x + abs(x));
}

// 1 where x > 0, else 0. Meant for latents: a step has no gradient.
vector is_positive(vector x) {
  vector[rows(x)] result;
  for (i in 1 : rows(x)) {
    result[i] = x[i] > 0;
  }
  return result;
}
