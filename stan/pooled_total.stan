// Total effect: a common level and each group's departure from it, strata ignored.
data {
  int<lower=2> G; // groups
  array[G] int<lower=0> trials;
  array[G] int<lower=0, upper=trials> successes;
  real prior_mu_mean;
  real<lower=0> prior_mu_sd, prior_b_sd;
}
parameters {
  // Sampling each group's own log-odds keeps a huge group from pinning a tiny one.
  // The map to (mu, b) is linear, so it needs no Jacobian.
  vector[G] log_odds;
}
transformed parameters {
  real mu = mean(log_odds);
  vector[G] b = log_odds - mu; // sums to zero
}
model {
  mu ~ normal(prior_mu_mean, prior_mu_sd);
  b ~ normal(0, prior_b_sd);
  successes ~ binomial_logit(trials, log_odds);
}
generated quantities {
  real log_prior = normal_lpdf(mu | prior_mu_mean, prior_mu_sd) + normal_lpdf(b | 0, prior_b_sd);
}
