// What scipy.sparse.save_npz writes: a zip archive of NumPy arrays, of which format.npy names the storage. The entries
// are those of load_npz(FILE).tocsr(), so a block's zeros count and a diagonal's do not.
#include "data/filenames.h"
#include "data/formats/compressed.h"
#include "data/formats/formats.h"
#include "data/formats/npy.h"

#include <inttypes.h>

typedef struct {
    const Reading *reading;
    Shape shape;
    NpyArray data;
    Blocks *blocks;
} Matrix;

static bool shows_npz(const Head *head) {
    return equal(base_name(head->reading->name), NPZ_MAIN_MEMBER);
}

// With `found` NULL, the array must be there.
static bool read_array(const Reading *reading, const char *name, NpyWanted wanted, NpyArray *array, bool *found,
                       Error *err) {
    SCOPED_FREE char *member =
        xformat("%.*s%s.npy", (int)(base_name(reading->name) - reading->name), reading->name, name);
    SCOPED(scanner_free) Scanner part = {0};
    if (!reading->open_part(reading, member, &part, err))
        return false;
    if (found)
        *found = part.read != NULL;
    if (!part.read)
        return found || FAIL(err, "there is no %s.npy, which scipy.sparse.save_npz writes", name);
    return npy_read(&part, wanted, array, err) || FAIL_IN(err, "%s.npy", name);
}

static bool read_indices(const Matrix *matrix, const char *name, int64_t count, NpyArray *array, Error *err) {
    return read_array(matrix->reading, name, NPY_INTEGERS, array, NULL, err) &&
           (array->count == count ||
            FAIL(err, "%s.npy has %" PRId64 " items in place of %" PRId64, name, array->count, count));
}

static bool read_lists(const Matrix *matrix, Compressed lists, Blocks *blocks, Error *err) {
    SCOPED(npy_free) NpyArray offsets = {0}, indices = {0};
    int64_t count = lists.by_columns ? lists.shape.cols : lists.shape.rows;
    if (!read_indices(matrix, "indptr", count + 1, &offsets, err) ||
        !read_indices(matrix, "indices", lists.shape.nnz, &indices, err))
        return false;
    lists.offsets = offsets.integers;
    lists.indices = indices.integers;
    return compressed_entries(&lists, blocks, err);
}

static bool read_csr(Matrix *matrix, Error *err) {
    return read_lists(matrix, (Compressed){matrix->shape, false, .values = matrix->data.reals, 1}, matrix->blocks, err);
}

static bool read_csc(Matrix *matrix, Error *err) {
    return read_lists(matrix, (Compressed){matrix->shape, true, .values = matrix->data.reals, 1}, matrix->blocks, err);
}

static bool add_entry(Matrix *matrix, int64_t row, int64_t column, int64_t item, Error *err) {
    if (row < 0 || row >= matrix->shape.rows || column < 0 || column >= matrix->shape.cols)
        return FAIL(err, "entry (%" PRId64 ", %" PRId64 ") is out of range", row, column);
    blocks_append(matrix->blocks, (Position){(int32_t)row, (int32_t)column}, &matrix->data.reals[item]);
    return true;
}

// Where item (i, j, k) of an array is; those beyond its dimensions are 0.
static int64_t place_of(const NpyArray *array, int64_t i, int64_t j, int64_t k) {
    const int64_t *extents = array->extents;
    return array->by_columns ? i + extents[0] * (j + extents[1] * k) : (i * extents[1] + j) * MAX(extents[2], 1) + k;
}

// Later releases of SciPy may store both indices in one array.
static bool read_coo(Matrix *matrix, Error *err) {
    SCOPED(npy_free) NpyArray both = {0}, rows = {0}, columns = {0};
    int64_t count = matrix->data.count;
    bool joined;
    if (!read_array(matrix->reading, "coords", NPY_INTEGERS, &both, &joined, err))
        return false;
    if (joined && (both.dimensions != 2 || both.extents[0] != 2 || both.extents[1] != count))
        return FAIL(err, "coords.npy must have two rows of %" PRId64 " items", count);
    if (!joined &&
        !(read_indices(matrix, "row", count, &rows, err) && read_indices(matrix, "col", count, &columns, err)))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!add_entry(matrix, joined ? both.integers[place_of(&both, 0, i, 0)] : rows.integers[i],
                       joined ? both.integers[place_of(&both, 1, i, 0)] : columns.integers[i], i, err))
            return false;
    return true;
}

static bool read_bsr(Matrix *matrix, Error *err) {
    const NpyArray *data = &matrix->data;
    int64_t height = data->extents[1], width = data->extents[2], tile = 0;
    if (height == 0 || width == 0 || matrix->shape.rows % height || matrix->shape.cols % width)
        return FAIL(err, "blocks of %" PRId64 " by %" PRId64 " do not divide the matrix", height, width);
    SCOPED(blocks_free) Blocks tiles = {0};
    Shape shape = {matrix->shape.rows / height, matrix->shape.cols / width, data->extents[0]};
    if (!read_lists(matrix, (Compressed){shape}, &tiles, err))
        return false;
    for (size_t b = 0; b < tiles.count; b++) {
        for (int64_t t = 0; t < tiles.items[b].count; t++, tile++) {
            Position at = tiles.items[b].positions[t];
            for (int64_t cell = 0; cell < height * width; cell++)
                if (!add_entry(matrix, at.row * height + cell / width, at.column * width + cell % width,
                               place_of(data, tile, cell / width, cell % width), err))
                    return false;
        }
    }
    return true;
}

static bool read_dia(Matrix *matrix, Error *err) {
    const NpyArray *data = &matrix->data;
    SCOPED(npy_free) NpyArray offsets = {0};
    if (!read_indices(matrix, "offsets", data->extents[0], &offsets, err))
        return false;
    for (int64_t diagonal = 0; diagonal < offsets.count; diagonal++) {
        int64_t offset = MAX(-MAX_DIMENSION, MIN(offsets.integers[diagonal], MAX_DIMENSION));
        int64_t end = MIN(MIN(data->extents[1], matrix->shape.cols), matrix->shape.rows + offset);
        for (int64_t column = MAX(offset, 0); column < end; column++) {
            int64_t item = place_of(data, diagonal, column, 0);
            if (data->reals[item] != 0 && !add_entry(matrix, column - offset, column, item, err))
                return false;
        }
    }
    return true;
}

typedef struct {
    const char *name;
    int dimensions; // of data.npy
    bool (*read)(Matrix *matrix, Error *err);
} Storage;

static const Storage storages[] = {
    {"csr", 1, read_csr}, {"csc", 1, read_csc}, {"coo", 1, read_coo}, {"bsr", 3, read_bsr}, {"dia", 2, read_dia}};

static bool find_storage(const Reading *reading, const Storage **storage, Error *err) {
    SCOPED(npy_free) NpyArray text = {0};
    if (!shows_npz(&(Head){reading}))
        return FAIL(err, "not a zip archive with " NPZ_MAIN_MEMBER ", as scipy.sparse.save_npz writes");
    if (!npy_read(reading->scanner, NPY_INTEGERS, &text, err))
        return false;
    char name[4] = {0};
    for (int64_t i = 0; text.count == 3 && i < text.count; i++)
        name[i] = (char)text.integers[i];
    for (*storage = storages; *storage < storages + COUNT_OF(storages); ++*storage)
        if (equal(name, (*storage)->name))
            return true;
    return FAIL(err, "the storage must be csr, csc, coo, bsr or dia");
}

static bool read_npz(Reading *reading, Csr *csr, Error *err) {
    const Storage *storage;
    SCOPED(npy_free) NpyArray sizes = {0}, data = {0};
    if (!find_storage(reading, &storage, err) || !read_array(reading, "shape", NPY_INTEGERS, &sizes, NULL, err))
        return false;
    if (sizes.count != 2)
        return FAIL(err, "the array has %" PRId64 " dimensions, and a matrix has two", sizes.count);
    if (!read_array(reading, "data", csr ? NPY_REALS : NPY_HEADER, &data, NULL, err))
        return false;
    if (data.dimensions != storage->dimensions)
        return FAIL(err, "data.npy has %d dimensions, and %s needs %d", data.dimensions, storage->name,
                    storage->dimensions);
    Shape shape = reading->preview.shape = (Shape){sizes.integers[0], sizes.integers[1], data.count};
    if (!capacity_check_limits(shape, err) || !capacity_check_justified(shape, err))
        return false;
    if (!csr)
        return true;
    SCOPED(blocks_free) Blocks blocks = {0};
    if (!capacity_check(load_peak_bytes(shape), err) || !storage->read(&(Matrix){reading, shape, data, &blocks}, err))
        return false;
    npy_free(&data);
    return assemble_checked(&blocks, (Assembly){shape.rows, shape.cols}, csr, err);
}

const DataFormat npz_format = {"npz", "npz", shows_npz, read_npz};
