// Rescorla-Wagner as it is usually written: non-centred, one trial at a time. The benchmark's peer.
data {
  int N;
  int T;
  array[N] int n_trials;
  array[N, T] int choice;
  array[N, T] real outcome;
  array[N, T] int fresh;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] sigma;
  array[2] vector[N] raw;
}
transformed parameters {
  vector[N] alpha;
  vector[N] tau;
  for (i in 1 : N) {
    alpha[i] = Phi(mu[1] + sigma[1] * raw[1, i]);
    tau[i] = 10 * Phi(mu[2] + sigma[2] * raw[2, i]);
  }
}
model {
  mu ~ normal(0, 1);
  sigma ~ normal(0, 1);
  raw[1] ~ normal(0, 1);
  raw[2] ~ normal(0, 1);
  for (i in 1 : N) {
    vector[2] value;
    for (t in 1 : n_trials[i]) {
      if (fresh[i, t]) {
        value = rep_vector(0.5, 2);
      }
      choice[i, t] ~ categorical_logit(tau[i] * value);
      value[choice[i, t]] += alpha[i] * (outcome[i, t] - value[choice[i, t]]);
    }
  }
}
