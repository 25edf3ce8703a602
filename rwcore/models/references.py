"""Bibliographic references for the built-in models and the statistical methods."""

DAYAN_2001 = (
    "Dayan, P., & Kakade, S. (2001). Explaining away in weight space. In T. K. Leen, "
    "T. G. Dietterich, & V. Tresp (Eds.), Advances in Neural Information Processing Systems 13 "
    "(pp. 451–457). MIT Press."
)
DICKINSON_1996 = (
    "Dickinson, A., & Burke, J. (1996). Within-compound associations mediate the retrospective "
    "revaluation of causality judgements. Quarterly Journal of Experimental Psychology, 49B(1), "
    "60–80."
)
GERSHMAN_2015 = (
    "Gershman, S. J. (2015). A unifying probabilistic view of associative learning. "
    "PLoS Computational Biology, 11(11), e1004567."
)
HONEY_2020 = (
    "Honey, R. C., Dwyer, D. M., & Iliescu, A. F. (2020). HeiDI: A model for Pavlovian learning "
    "and performance with reciprocal associations. Psychological Review, 127(5), 829–852."
)
HONEY_2022 = (
    "Honey, R. C., & Dwyer, D. M. (2022). Higher-order conditioning: A critical review and "
    "computational model. Psychological Review. https://doi.org/10.1037/rev0000368"
)
HUYS_2011 = (
    "Huys, Q. J. M., Cools, R., Gölzer, M., Friedel, E., Heinz, A., Dolan, R. J., & Dayan, P. "
    "(2011). Disentangling the roles of approach, activation and valence in instrumental and "
    "Pavlovian responding. PLoS Computational Biology, 7(4), e1002028."
)
LE_PELLEY_2004 = (
    "Le Pelley, M. E. (2004). The role of associative history in models of associative learning: "
    "A selective review and a hybrid model. Quarterly Journal of Experimental Psychology, 57B(3), "
    "193–243."
)
LE_PELLEY_2016 = (
    "Le Pelley, M. E., Mitchell, C. J., Beesley, T., George, D. N., & Wills, A. J. (2016). "
    "Attention and associative learning in humans: An integrative review. Psychological Bulletin, "
    "142(10), 1111–1140."
)
MACKINTOSH_1975 = (
    "Mackintosh, N. J. (1975). A theory of attention: Variations in the associability of stimuli "
    "with reinforcement. Psychological Review, 82(4), 276–298."
)
PASKEWITZ_2022 = (
    "Paskewitz, S., Stoddard, J., & Jones, M. (2022). Explaining the return of fear with revised "
    "Rescorla-Wagner models. Computational Psychiatry, 6(1), 213–237."
)
PEARCE_1982 = (
    "Pearce, J. M., Kaye, H., & Hall, G. (1982). Predictive accuracy and stimulus associability: "
    "Development of a model for Pavlovian learning. In M. L. Commons, R. J. Herrnstein, & "
    "A. R. Wagner (Eds.), Quantitative analyses of behavior (Vol. 3, pp. 241–255). Ballinger."
)
PEARCE_1987 = (
    "Pearce, J. M. (1987). A model for stimulus generalization in Pavlovian conditioning. "
    "Psychological Review, 94, 61–73."
)
RESCORLA_1972 = (
    "Rescorla, R. A., & Wagner, A. R. (1972). A theory of Pavlovian conditioning: Variations in "
    "the effectiveness of reinforcement and nonreinforcement. In A. H. Black & W. F. Prokasy "
    "(Eds.), Classical conditioning II: Current research and theory (pp. 64–99). "
    "Appleton-Century-Crofts."
)
VAN_HAMME_1994 = (
    "Van Hamme, L. J., & Wasserman, E. A. (1994). Cue competition in causality judgments: "
    "The role of nonpresentation of compound stimulus elements. Learning and Motivation, 25(2), "
    "127–151."
)

HOLM_1979 = (
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6(2), 65–70."
)
MINKA_2001 = (
    "Minka, T. P. (2001). Expectation propagation for approximate Bayesian inference. "
    "Uncertainty in Artificial Intelligence (UAI 2001). arXiv:1301.2294."
)
RIGOUX_2014 = (
    "Rigoux, L., Stephan, K. E., Friston, K. J., & Daunizeau, J. (2014). Bayesian model selection "
    "for group studies – revisited. NeuroImage, 84, 971–985."
)
STEPHAN_2009 = (
    "Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., & Friston, K. J. (2009). Bayesian "
    "model selection for group studies. NeuroImage, 46(4), 1004–1017."
)
SUGAWARA_2021 = (
    "Sugawara, M., & Katahira, K. (2021). Dissociation between asymmetric value updating and "
    "perseverance in human reinforcement learning. Scientific Reports, 11. "
    "https://doi.org/10.1038/s41598-020-80593-7"
)
METHOD_REFERENCES = {
    "Holm, 1979": HOLM_1979,
    "Huys et al., 2011": HUYS_2011,
    "Minka, 2001": MINKA_2001,
    "Rigoux et al., 2014": RIGOUX_2014,
    "Stephan et al., 2009": STEPHAN_2009,
    "Sugawara & Katahira, 2021": SUGAWARA_2021,
}
"""The reference of each statistical method, by its citation in a methods paragraph."""
