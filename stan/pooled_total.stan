// Total effect: a common level and each group's departure from it, strata ignored.
data {
  int<lower=2> G; // groups
  array[G] int<lower=0> trials;
  array[G] int<lower=0, upper=trials> successes;
  simplex[G] size; // each group's share of all people
  real prior_mu_mean;
  real<lower=0> prior_mu_sd, prior_b_sd;

  // A Gaussian approximation. It sets the sampler's coordinates and cannot move the posterior.
  vector[G] centre;
  matrix[G, G] root;
}
transformed data {
  // With its constant the log-likelihood stays small, so the energy keeps its digits.
  real log_ways = sum(lchoose(trials, successes));
}
parameters {
  vector[G] raw;
}
transformed parameters {
  // These maps are linear, so they need no Jacobian.
  vector[G] log_odds = centre + root * raw;
  // The level is the average person's. Were it the average group's, its prior would move a tiny
  // group, which resists least, far toward 50%.
  real mu = dot_product(size, log_odds);
  vector[G] b = log_odds - mu;
}
model {
  mu ~ normal(prior_mu_mean, prior_mu_sd);
  b - mean(b) ~ normal(0, prior_b_sd);
  successes ~ binomial_logit(trials, log_odds);
  target += log_ways;
}
generated quantities {
  real log_prior = normal_lpdf(mu | prior_mu_mean, prior_mu_sd)
                   + normal_lpdf(b - mean(b) | 0, prior_b_sd);
}
