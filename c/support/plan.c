#include "plan.h"

struct plan plan_read(char **words) {
    struct plan plan = {0};
    for (; *words; words++) {
        char *rest = *words;
        struct description d = {.kind = strsep(&rest, ":")};
        while (rest && *rest) {
            char *value = strsep(&rest, ","), *key = strsep(&value, "=");
            PUSH(d.settings, d.count, (struct setting){key, value ? value : ""});
        }
        PUSH(plan.descriptions, plan.count, d);
    }
    return plan;
}

const struct description *plan_next(struct plan plan, const char *kind,
                                    const struct description *after) {
    for (size_t i = after ? after - plan.descriptions + 1 : 0; i < plan.count; i++)
        if (strcmp(plan.descriptions[i].kind, kind) == 0)
            return &plan.descriptions[i];
    return NULL;
}

const char *text_of(const struct description *d, const char *key) {
    for (size_t i = 0; d && i < d->count; i++)
        if (strcmp(d->settings[i].key, key) == 0)
            return d->settings[i].value;
    return "";
}

uint64_t number_of(const struct description *d, const char *key) {
    return strtoull(text_of(d, key), NULL, 0);
}

bool says(const struct description *d, const char *key, const char *value) {
    return strcmp(text_of(d, key), value) == 0;
}
