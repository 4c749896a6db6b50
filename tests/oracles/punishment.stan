// M5 as it is usually written: non-centred, one trial at a time. The tests' oracle and the benchmark's peer.
data {
  int N;
  int T;
  array[N] int n_trials;
  array[N, T] real dictator;
  array[N, T] real recipient;
  array[N, T] int context;
  array[N, T] int choice;
}
parameters {
  vector[4] mu;
  vector<lower=0>[4] sigma;
  array[4] vector[N] raw;
}
transformed parameters {
  vector[N] delta;
  array[2] vector[N] eta;
  vector[N] lambda;
  for (i in 1 : N) {
    delta[i] = 10 * Phi(mu[1] + sigma[1] * raw[1, i]);
    eta[1, i] = 12 * Phi(mu[2] + sigma[2] * raw[2, i]);
    eta[2, i] = 12 * Phi(mu[3] + sigma[3] * raw[3, i]);
    lambda[i] = 10 * Phi(mu[4] + sigma[4] * raw[4, i]);
  }
}
model {
  mu ~ normal(0, 10);
  sigma ~ cauchy(0, 5);
  for (p in 1 : 4) {
    raw[p] ~ normal(0, 1);
  }
  for (i in 1 : N) {
    for (t in 1 : n_trials[i]) {
      vector[4] utility;
      for (k in 1 : 4) {
        real paid = 2 * (k - 1);
        real gap = dictator[i, t] - 2 * paid - recipient[i, t];
        utility[k] = 6 - paid - delta[i] * fmax(gap - eta[context[i, t], i], 0);
      }
      choice[i, t] ~ categorical_logit(lambda[i] * utility);
    }
  }
}
