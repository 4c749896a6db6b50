"""What the methods text can cite."""

import re

REFERENCES = {
    "Avants et al., 2008": "Avants, B. B., Epstein, C. L., Grossman, M., & Gee, J. C. (2008). Symmetric diffeomorphic "
    "image registration with cross-correlation: Evaluating automated labeling of elderly and neurodegenerative brain. "
    "Medical Image Analysis, 12(1), 26–41.",
    "Bates et al., 2015": "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects "
    "models using lme4. Journal of Statistical Software, 67(1), 1–48.",
    "Behzadi et al., 2007": "Behzadi, Y., Restom, K., Liau, J., & Liu, T. T. (2007). A component based noise "
    "correction method (CompCor) for BOLD and perfusion based fMRI. NeuroImage, 37(1), 90–101.",
    "Besag and Clifford, 1991": "Besag, J., & Clifford, P. (1991). Sequential Monte Carlo p-values. Biometrika, "
    "78(2), 301–304.",
    "Carpenter et al., 2017": "Carpenter, B., Gelman, A., Hoffman, M. D., et al. (2017). Stan: A probabilistic "
    "programming language. Journal of Statistical Software, 76(1), 1–32.",
    "Esteban et al., 2019": "Esteban, O., Markiewicz, C. J., et al. (2019). fMRIPrep: A robust preprocessing pipeline "
    "for functional MRI. Nature Methods, 16(1), 111–116.",
    "Feng et al., 2023": "Feng, C., Tian, X., & Luo, Y.-J. (2023). Neurocomputational substrates underlying the "
    "effect of identifiability on third-party punishment. Journal of Neuroscience, 43(47), 8018–8031.",
    "Fonov et al., 2011": "Fonov, V., Evans, A. C., Botteron, K., et al. (2011). Unbiased average age-appropriate "
    "atlases for pediatric studies. NeuroImage, 54(1), 313–327.",
    "Freedman and Lane, 1983": "Freedman, D., & Lane, D. (1983). A nonstochastic interpretation of reported "
    "significance levels. Journal of Business & Economic Statistics, 1(4), 292–298.",
    "Friston et al., 2002": "Friston, K. J., Glaser, D. E., Henson, R. N., Kiebel, S., Phillips, C., & Ashburner, J. "
    "(2002). Classical and Bayesian inference in neuroimaging: Applications. NeuroImage, 16(2), 484–512.",
    "Friston et al., 1994": "Friston, K. J., Worsley, K. J., Frackowiak, R. S. J., Mazziotta, J. C., & Evans, A. C. "
    "(1994). Assessing the significance of focal activations using their spatial extent. Human Brain Mapping, 1, "
    "214–220.",
    "Gitelman et al., 2003": "Gitelman, D. R., Penny, W. D., Ashburner, J., & Friston, K. J. (2003). Modeling regional "
    "and psychophysiologic interactions in fMRI: The importance of hemodynamic deconvolution. NeuroImage, 19(1), "
    "200–207.",
    "Hoffman and Gelman, 2014": "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: Adaptively setting path "
    "lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593–1623.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics, 6(2), 65–70.",
    "Kriegeskorte et al., 2006": "Kriegeskorte, N., Goebel, R., & Bandettini, P. (2006). Information-based functional "
    "brain mapping. Proceedings of the National Academy of Sciences, 103(10), 3863–3868.",
    "Kumar et al., 2019": "Kumar, R., Carroll, C., Hartikainen, A., & Martin, O. (2019). ArviZ a unified library for "
    "exploratory analysis of Bayesian models in Python. Journal of Open Source Software, 4(33), 1143.",
    "Li et al., 2011": "Li, J., Schiller, D., Schoenbaum, G., Phelps, E. A., & Daw, N. D. (2011). Differential roles "
    "of human striatum and amygdala in associative learning. Nature Neuroscience, 14(10), 1250–1252.",
    "McLaren et al., 2012": "McLaren, D. G., Ries, M. L., Xu, G., & Johnson, S. C. (2012). A generalized form of "
    "context-dependent psychophysiological interactions (gPPI): A comparison to standard approaches. NeuroImage, "
    "61(4), 1277–1286.",
    "Mölder et al., 2021": "Mölder, F., et al. (2021). Sustainable data analysis with Snakemake. F1000Research, "
    "10, 33.",
    "Mumford et al., 2012": "Mumford, J. A., Turner, B. O., Ashby, F. G., & Poldrack, R. A. (2012). Deconvolving BOLD "
    "activation in event-related designs for multivoxel pattern classification analyses. NeuroImage, 59(3), 2636–2643.",
    "Preacher and Hayes, 2004": "Preacher, K. J., & Hayes, A. F. (2004). SPSS and SAS procedures for estimating "
    "indirect effects in simple mediation models. Behavior Research Methods, Instruments, & Computers, 36(4), 717–731.",
    "Rescorla and Wagner, 1972": "Rescorla, R. A., & Wagner, A. R. (1972). A theory of Pavlovian conditioning: "
    "Variations in the effectiveness of reinforcement and nonreinforcement. In A. H. Black & W. F. Prokasy (Eds.), "
    "Classical conditioning II: Current research and theory (pp. 64–99). Appleton-Century-Crofts.",
    "Satterthwaite, 1946": "Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance "
    "components. Biometrics Bulletin, 2(6), 110–114.",
    "Tustison et al., 2010": "Tustison, N. J., Avants, B. B., Cook, P. A., et al. (2010). N4ITK: Improved N3 bias "
    "correction. IEEE Transactions on Medical Imaging, 29(6), 1310–1320.",
    "Tierney, 1994": "Tierney, L. (1994). Markov chains for exploring posterior distributions. The Annals of "
    "Statistics, 22(4), 1701–1728.",
    "Tzourio-Mazoyer et al., 2002": "Tzourio-Mazoyer, N., Landeau, B., Papathanassiou, D., et al. (2002). Automated "
    "anatomical labeling of activations in SPM using a macroscopic anatomical parcellation of the MNI MRI "
    "single-subject brain. NeuroImage, 15(1), 273–289.",
    "Vehtari et al., 2017": "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using "
    "leave-one-out cross-validation and WAIC. Statistics and Computing, 27(5), 1413–1432.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). "
    "Rank-normalization, folding, and localization: An improved R-hat for assessing convergence of MCMC. Bayesian "
    "Analysis, 16(2), 667–718.",
    "Watanabe, 2010": "Watanabe, S. (2010). Asymptotic equivalence of Bayes cross validation and widely applicable "
    "information criterion in singular learning theory. Journal of Machine Learning Research, 11, 3571–3594.",
    "Wilson and Collins, 2019": "Wilson, R. C., & Collins, A. G. E. (2019). Ten simple rules for the computational "
    "modeling of behavioral data. eLife, 8, e49547.",
    "Winkler et al., 2014": "Winkler, A. M., Ridgway, G. R., Webster, M. A., Smith, S. M., & Nichols, T. E. (2014). "
    "Permutation inference for the general linear model. NeuroImage, 92, 381–397.",
    "Zhang et al., 2020": "Zhang, L., Lengersdorff, L., Mikus, N., Gläscher, J., & Lamm, C. (2020). Using "
    "reinforcement learning models in social neuroscience: Frameworks, pitfalls and suggestions of best practices. "
    "Social Cognitive and Affective Neuroscience, 15(6), 695–707.",
}


def cited(text: str) -> list[str]:
    """The references that a text cites, as `(Holm, 1979)` or `Holm (1979)`."""
    plain = re.sub(r" \((?=\d{4}\))", ", ", text)
    return [reference for citation, reference in REFERENCES.items() if citation in plain]
