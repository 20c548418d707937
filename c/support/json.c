#include "json.h"

#include <inttypes.h>
#include <stdio.h>

static bool needs_comma;

static void quote(const char *text) {
    putchar('"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || (uint8_t)*text < ' ')
            printf("\\u%04x", *text);
        else
            putchar(*text);
    }
    putchar('"');
}

static void start_value(const char *name) {
    if (needs_comma)
        putchar(',');
    needs_comma = true;
    if (name) {
        quote(name);
        putchar(':');
    }
}

void json_open(const char *name, char bracket) {
    start_value(name);
    putchar(bracket);
    needs_comma = false;
}

void json_close(char bracket) {
    putchar(bracket);
    needs_comma = true;
}

void json_number(const char *name, uint64_t number) {
    start_value(name);
    if (number < 10) /* most are, and printf is slow */
        putchar('0' + number);
    else
        printf("%" PRIu64, number);
}

void json_text(const char *name, const char *text) {
    start_value(name);
    quote(text);
}

void json_numbers(const char *name, const uint64_t *numbers, size_t count) {
    json_open(name, '[');
    for (size_t i = 0; i < count; i++)
        json_number(NULL, numbers[i]);
    json_close(']');
}

void json_texts(const char *name, char *const *texts, size_t count) {
    json_open(name, '[');
    for (size_t i = 0; i < count; i++)
        json_text(NULL, texts[i]);
    json_close(']');
}
