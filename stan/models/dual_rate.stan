/*
summary: separate learning rates for outcomes better and worse than expected
extends: rescorla_wagner
parameters: {alpha_positive: [0, 1], alpha_negative: [0, 1]}
*/
vector rate(vector value, vector outcome, vector alpha_positive, vector alpha_negative) {
  return alpha_negative + (alpha_positive - alpha_negative) .* is_positive(pe(value, outcome));
}

// value + rate * pe, without the step, which would slow the gradient.
vector next_value(vector value, vector outcome, vector alpha_positive, vector alpha_negative) {
  vector[rows(value)] error = pe(value, outcome);
  return value + alpha_negative .* error + (alpha_positive - alpha_negative) .* positive_part(error);
}
