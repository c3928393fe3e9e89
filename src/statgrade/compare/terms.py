"""Statistical terms that must not be taken for one another, and those that may mean the same."""

# The words on a line exclude each other. Those joined by a slash do not.
_CONTRASTS = """
positive/positively negative/negatively
left right
true/yes false/not
increase/increasing/rise decrease/decreasing/fall
higher/larger/greater/bigger/more/above/> lower/smaller/less/fewer/below/< equal/same/=
high/large/big low/small
upper lower
wider/wide/broader narrower/narrow
strong weak
maximum/max minimum/min
reject accept/retain
null alternative
mean/average median mode variance range
variance covariance correlation deviation
deviation error
sample population
parameter statistic
estimate/estimator estimand
discrete continuous
nominal ordinal interval ratio
categorical/qualitative numerical/numeric/quantitative
prior posterior likelihood
sensitivity/recall specificity precision accuracy
causal/causation correlation/association
interpolation extrapolation
overfitting/overfit underfitting/underfit
overestimate underestimate
homoscedastic/homoscedasticity/homoskedastic/homoskedasticity \
heteroscedastic/heteroscedasticity/heteroskedastic/heteroskedasticity
homogeneous/homogeneity heterogeneous/heterogeneity
unimodal bimodal multimodal
univariate bivariate multivariate
interclass intraclass
within between
marginal conditional joint
linear logistic/logit probit quadratic
confounder/confounding mediator moderator collider
stratified cluster systematic convenience simple
observational experimental
confidence prediction credible
paired/matched/dependent unpaired/independent
normal/gaussian binomial/bernoulli multinomial poisson geometric hypergeometric exponential \
uniform gamma beta lognormal
pearson spearman kendall
pdf/pmf cdf
"""
# An answer that uses one word of a line for another may be right, so a person decides.
_SYNONYMS = """
normal gaussian bell
mean average expectation expected
yes true correct
not false incorrect
confounder confounding lurking
sensitivity recall
spread variability dispersion variation
outlier anomaly extreme
explanatory predictor covariate feature regressor
response outcome target
bootstrap resampling
permutation randomization randomisation shuffle
significance alpha
increase increasing rise up grow higher larger bigger greater more wider widen
decrease decreasing fall down shrink drop lower smaller less fewer narrower
same unchanged constant equal
positive + plus direct upward
negative minus inverse downward
"""
# Words that are one letter from a term, and so are not taken for a slip of the finger.
_LOOK_ALIKES = """
based casual medial medium model modal moral formal covariate variant variable variate quantile
quartile quintile percentile contract contrast complement compliment efficient sufficient
effect affect trial trail power tower residue factor tailed failed
"""

CONTRASTS = [
    [set(side.split("/")) for side in line.split()] for line in _CONTRASTS.strip().split("\n")
]
_ALIKE = [set(line.split()) for line in _SYNONYMS.strip().split("\n")]
SYNONYMS = [*_ALIKE, *(side for line in CONTRASTS for side in line)]
TERMS = set(_LOOK_ALIKES.split()).union(*SYNONYMS)
