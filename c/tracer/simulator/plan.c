#include "plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct plan plan = {.studied = D1};

void read_plan(char **words) {
    for (; *words; words++) {
        char name[16] = "";
        uint64_t v[4] = {0};
        sscanf(*words, "%15[^=]=%" SCNu64 ",%" SCNu64 ",%" SCNu64 ",%" SCNu64, name, &v[0], &v[1],
               &v[2], &v[3]);
        struct geometry shape = {v[0], v[1], v[2]};
#define IS(word) (strcmp(name, word) == 0)
        if (IS("I1") || IS("D1") || IS("LL"))
            plan.machine[IS("I1") ? I1 : IS("D1") ? D1 : LL] = shape;
        else if (IS("studied"))
            plan.studied = v[0];
        else if (IS("policy"))
            plan.policy = (struct policy){v[0], v[1], v[2], v[3]};
        else if (IS("point"))
            PUSH(plan.points, plan.point_count, shape);
        else if (IS("region"))
            PUSH(plan.regions, plan.region_count, (struct region){v[0], v[1], v[2]});
        else if (IS("image"))
            plan.image_low = v[0], plan.image_high = v[1], plan.linked_entry = v[2];
        else if (IS("chosen"))
            plan.chosen_bits = v[0], plan.only_chosen = v[0];
        else if (IS("threads"))
            plan.threads = v[0];
        else if (IS("explain"))
            plan.explain = v[0];
        else if (IS("footprint"))
            plan.footprint = v[0];
        else if (IS("addresses"))
            plan.addresses = v[0];
        else if (IS("profile"))
            plan.profile = *words + strlen("profile=");
        else
            errx(2, "unknown word %s", *words);
    }
    for (size_t i = 0; i < plan.region_count; i++)
        plan.only_chosen |= plan.regions[i].chosen;
}
