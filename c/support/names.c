#include "names.h"

uint32_t name_number(struct names *names, const char *text) {
    uint64_t hash = 0;
    for (const char *at = text; *at; at++)
        hash = (hash + (uint8_t)*at) * GOLDEN_RATIO;
    for (hash >>= 1;; hash++) {
        uint64_t *number_plus_one = map_at(&names->by_hash, hash);
        if (*number_plus_one == 0) {
            PUSH(names->text, names->count, present(strdup(text)));
            *number_plus_one = names->count;
        }
        if (strcmp(names->text[*number_plus_one - 1], text) == 0)
            return *number_plus_one - 1;
    }
}
