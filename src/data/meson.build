sources += files(
    'assemble.c', 'cache.c', 'cache_folder.c', 'capacity.c', 'csr.c', 'dataset.c', 'filenames.c', 'info.c', 'inputs.c',
    'jobs.c', 'read.c', 'write.c',
    'formats/compressed.c', 'formats/dimacs.c', 'formats/edge_list.c', 'formats/formats.c', 'formats/graphalytics.c',
    'formats/konect.c', 'formats/matrix_market.c', 'formats/metis.c', 'formats/npy.c', 'formats/npz.c',
    'formats/rutherford_boeing.c', 'formats/smtx.c', 'formats/unread.c',
    'stream/layers.c', 'stream/stream.c',
    'table/cells.c', 'table/columns.c', 'table/header.c', 'table/layout.c', 'table/numbering.c', 'table/sample.c',
    'table/vertices.c',
    'text/fields.c', 'text/fortran.c', 'text/scanner.c',
    'generators/families.c', 'generators/generate.c', 'generators/kinds.c', 'generators/meshes.c',
    'generators/networks.c',
)
suites += 'data'

zlib = dependency('zlib', include_type: 'system')

# Linked statically, CHOLMOD's reader brings no BLAS and libarchive no ICU, so the program runs on a host that has
# neither. SuiteSparse 7 has a pkg-config file and is linked as that says; version 5 has none.
cholmod = dependency('CHOLMOD', method: 'pkg-config', required: false, include_type: 'system')
readers = [cholmod, dependency('libarchive', include_type: 'system'),
           dependency('RBio', method: 'pkg-config', required: cholmod.found(), include_type: 'system')]
if not cholmod.found()
    cholmod_headers = declare_dependency(compile_args: ['-isystem', '/usr/include/suitesparse'])
    static_readers = declare_dependency(dependencies: cholmod_headers, link_args: [
        '-l:libcholmod.a', '-l:librbio.a', '-l:libsuitesparseconfig.a', '-l:libarchive.a', '-lm',
        # By their run-time names, since libarchive's development package does not bring theirs.
        '-l:libbz2.so.1', '-l:liblzma.so.5', '-l:libzstd.so.1', '-l:liblz4.so.1', '-l:libnettle.so.8'])
    uses = '''
        #include <archive.h>
        #include <cholmod.h>
        int main(void) {
            cholmod_common common;
            struct archive *reader = archive_read_new();
            return cholmod_l_start(&common) && cholmod_l_read_triplet(stdin, &common) && cholmod_l_finish(&common) &&
                   archive_read_support_filter_all(reader) && archive_read_support_format_tar(reader) &&
                   archive_read_support_format_zip(reader) && archive_read_open_fd(reader, 0, 1);
        }'''
    if cc.links(uses, dependencies: [static_readers, zlib], name: 'static CHOLMOD and libarchive')
        readers = [static_readers]
    else
        readers = [cholmod_headers, cc.find_library('cholmod'), cc.find_library('rbio'), readers[1]]
    endif
endif
dependencies += [readers, zlib]
