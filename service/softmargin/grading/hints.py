"""What a student is told. A hint names the idea to revisit, and holds no part of the answer."""

from softmargin.schemas.grading import ItemName

OUT_OF_TIME = "The grader could not finish this item. It does not count against you."

FOR_MISTAKE = {
    "wrong_scale": "Every positive multiple of (w, b) draws the same boundary, but the SVM picks one of them. "
    "What must y·f(x) be for a point on the margin?",
    "flipped_sign": "Check which side of the boundary is the positive one: f(x) > 0 predicts the class +1.",
    "bias_sign": "Check the convention for the intercept. Here the score is f(x) = w·x + b, and some books subtract b.",
    "loss_convention": "Check whether C multiplies the sum of the hinge losses or their mean in this question.",
    "missing_half": "Check the regularizer in your objective. Here it is ½‖w‖².",
    "margin_convention": "Check which width is asked for: from the boundary to one margin, or from margin to margin.",
    "score_as_distance": "A score grows when w and b are multiplied by a constant, and a distance does not. "
    "What turns one into the other?",
    "signed_alpha": "A multiplier α is never negative. Some libraries report the products αᵢyᵢ.",
    "label_omitted": "A margin depends on the point's label as well as its score. Look again at the class −1.",
    "non_minimal_slack": "These values meet the constraints, but the objective pays for slack. "
    "How little does each point need?",
    "index_base": "Check whether this question numbers the rows from 0 or from 1.",
}

FOR_ITEM: dict[ItemName, str] = {
    "hyperplane": "Work out y·f(x) at each point with your w and b, and test the KKT conditions.",
    "boundary": "Sketch the points with your boundary. Could turning or shifting it lower the objective?",
    "alpha": "Test your multipliers: 0 ≤ αᵢ ≤ Cᵢ, Σαᵢyᵢ = 0, and αᵢ = 0 for each point outside the margin.",
    "support_vectors": "Work out y·f(x) at each point. Which points hold the solution in place?",
    "objective": "The objective is ½‖w‖² plus the cost of any slack. Check each part by itself.",
    "margin_width": "The width lies between f(x) = −1 and f(x) = 1, and depends on ‖w‖ alone.",
    "half_margin": "This is the distance from f(x) = 0 to f(x) = 1, and depends on ‖w‖ alone.",
    "separable": "The classes are separable just when their convex hulls, in the kernel's feature space, do not meet.",
    "scores": "A score is the value of f(x), intercept included. Keep the points in the order given.",
    "predictions": "A prediction is the sign of the score f(x). Keep the points in the order given.",
    "distances": "Distances here are signed, and measured at a right angle to the boundary.",
    "functional_margins": "A functional margin is y·f(x), with no division by ‖w‖.",
    "hinge": "The hinge loss is max(0, 1 − y·f(x)). A point on the right side can still have some.",
    "slack": "Each point has its own slack: the least ξ ≥ 0 with y·f(x) ≥ 1 − ξ.",
    "models": "No model reaches the required accuracy on the test set. "
    "Try scaling the features, and choose C and γ by cross-validation.",
}
