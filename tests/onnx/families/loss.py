from rows import const, given, op, table, x

TARGETS = [[0, 3], [-100, 1]]

ROWS = [
    op("NegativeLogLikelihoodLoss", x(3, 4), given([0, 3, 1], rejected=[[0, 4, 1]]), const(4, span=(0.5, 2))),
    table(
        *(
            op("SoftmaxCrossEntropyLoss", x(2, 4, 2), given(TARGETS), ignore_index=-100, reduction=reduction, outputs=2)
            for reduction in ("mean", "sum", "none")
        )
    ),
]
