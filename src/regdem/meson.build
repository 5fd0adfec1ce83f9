sources += files(
    'candidates.c', 'choose.c', 'cleanup.c', 'demote.c', 'placement.c', 'rewrite.c', 'slots.c',
    'predictor/latencies.c', 'predictor/predict.c', 'predictor/timeline.c',
    'ptx/graph.c', 'ptx/kernel.c', 'ptx/liveness.c', 'ptx/module.c', 'ptx/operands.c', 'ptx/signature.c',
    'ptx/mangling.c', 'ptx/splice.c', 'ptx/tokens.c',
)
