#include "table.h"

#include "json.h"

void table_reach(struct table *t, size_t rows) {
    if (rows <= t->rows)
        return;
    rows += rows / 4;
    t->cells = present(realloc(t->cells, rows * t->width * sizeof *t->cells));
    memset(table_row(t, t->rows), 0, (rows - t->rows) * t->width * sizeof *t->cells);
    t->rows = rows;
}

void table_print(const char *name, const struct table *t, size_t rows, size_t skipped) {
    json_open(name, '[');
    for (size_t row = 0; row < rows; row++)
        json_numbers(NULL, table_row(t, row) + skipped, t->width - skipped);
    json_close(']');
}
