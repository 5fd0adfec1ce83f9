// The matrices of the checking program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Columns ascend within a row, and never repeat.
struct Matrix {
    std::string name;
    int64_t rows = 0, cols = 0;
    std::vector<int64_t> offsets;
    std::vector<int32_t> columns;
    std::vector<double> values;
    bool pattern = false;
};

// Reads Matrix Market's coordinate format, or throws std::runtime_error with the line. Repeated entries are summed.
Matrix read_matrix(const std::string &path);

// A symmetric band with some empty rows, whose first row has `longest` entries or so.
Matrix made_up_matrix(int32_t rows, int32_t longest);

Matrix transposed(const Matrix &matrix);

// The undirected edges of a square matrix, each from its lower end, with the vertices numbered by rising degree.
Matrix oriented(const Matrix &graph);
