"""What the tables of `theory` and `simulate` call each method and quantity, in their order."""

METHODS = {
    "quenched": "quenched",
    "frozen_limit": "frozen limit",
    "semi_annealed": "semi-annealed",
    "paper": "paper",
}
QUANTITIES = {
    "hidden_entropy": "hidden entropy H_d",
    "energy": "energy E_d",
    "participation": "participation Y2",
    "distinct_rules": "distinct rules p",
    "rule_growth_slope": "exponent of p(n)",
    "rule_spectrum": "p_k",
    "surface_entropy": "surface entropy",
    "surface_energy": "surface energy",
    "surface_participation": "surface Y2",
    "distinct_word_rules": "word rules q",
    "word_rule_spectrum": "q_k",
    "distinct_words": "distinct words",
    "heaps_slope": "Heaps exponent",
    "Q2": "order parameter Q2",
    "q0": "q0 / n²",
    "q1": "q1 / n²",
    "binder": "Binder parameter",
    "parent_child_information": "I(parent; child)",
    "sibling_information": "I(left; right)",
    "hidden_sparsity": "sparsity s_d",
    "surface_sparsity": "sparsity s_s",
}
