suites += 'spill'
sources += files(
    'caps.c', 'contenders.c', 'emit.c', 'fixture.c', 'kernels.c', 'search.c', 'spill.c', 'variants.c',
    'kernels/neighbours.c', 'kernels/trees.c',
    'launch/declarations.c', 'launch/file.c', 'launch/skeleton.c',
    'source/edit.c', 'source/entry.c', 'source/source.c',
    'report/advice.c', 'report/kernels.c', 'report/summary.c', 'report/tables.c', 'report/totals.c',
)
embedded += files('compare.cu', 'compare.h', 'heavy/shapes.h', 'kernels/shapes.h', 'kernels/trees.cuh')
foreach kernel : ['cfd', 'qtc', 'md5hash', 'md', 'gaussian', 'conv', 'nn', 'pc', 'vp']
    sources += files('kernels' / kernel + '.c')
    embedded += files('kernels' / kernel + '.cu')
endforeach
foreach kernel : ['sgemm', 'attention', 'wave', 'lbm', 'chemistry', 'rsa']
    sources += files('heavy' / kernel + '.c')
    embedded += files('heavy' / kernel + '.cu')
endforeach
