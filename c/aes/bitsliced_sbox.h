/* The S-box as logic gates. Vector i holds bit i of 128 bytes, so one AND or XOR is 128 gates.
 *
 * The S-box is inversion in GF(2^8) and then an affine map. Inversion is cheap in another basis,
 * where a byte is h y + l, with h and l in GF(16) = GF(2)[z] / (z^4 + z + 1) and y^2 = y + 13:
 *
 *     1 / (h y + l) = (h y + h + l) / d,   where d = 13 h^2 + l (h + l) is in GF(16).
 *
 * In AES's own basis z is 0xe1 and y is 0x1f; of all choices, these take the fewest XORs. */
#define EACH_BIT(i, bits) _Pragma("GCC unroll 8") for (int i = 0; i < (bits); i++)

/* Linear maps. Entry i names the input bits that are XORed into output bit i. */
static const uint8_t to_tower[8] = {0x8f, 0x52, 0xcc, 0xc6, 0xdc, 0xac, 0x72, 0xa0};
static const uint8_t from_tower[8] = {0x13, 0x70, 0xdc, 0x7c, 0x14, 0x42, 0x66, 0xc2};
static const uint8_t from_tower_then_affine[8] = {0xe1, 0x85, 0x1b, 0x01, 0xd7, 0x86, 0x90, 0x8e};
static const uint8_t unaffine_then_to_tower[8] = {0x08, 0x2a, 0xcc, 0xa0, 0x86, 0x71, 0xbe, 0xc6};
static const uint8_t square_times_13[4] = {0x0b, 0x08, 0x05, 0x01};

/* The matrix is a constant, so an optimising compiler leaves only the XORs. */
INLINE void apply(const uint8_t *matrix, int bits, const __m128i *in, __m128i *out) {
    EACH_BIT(i, bits) {
        out[i] = _mm_setzero_si128();
        EACH_BIT(j, bits) {
            if (matrix[i] >> j & 1)
                out[i] ^= in[j];
        }
    }
}

/* The product of the polynomials, folded back with z^4 = z + 1. */
INLINE void multiply16(const __m128i a[4], const __m128i b[4], __m128i out[4]) {
    __m128i z4 = (a[1] & b[3]) ^ (a[2] & b[2]) ^ (a[3] & b[1]);
    __m128i z5 = (a[2] & b[3]) ^ (a[3] & b[2]);
    __m128i z6 = a[3] & b[3];
    out[0] = (a[0] & b[0]) ^ z4;
    out[1] = (a[0] & b[1]) ^ (a[1] & b[0]) ^ z4 ^ z5;
    out[2] = (a[0] & b[2]) ^ (a[1] & b[1]) ^ (a[2] & b[0]) ^ z5 ^ z6;
    out[3] = (a[0] & b[3]) ^ (a[1] & b[2]) ^ (a[2] & b[1]) ^ (a[3] & b[0]) ^ z6;
}

/* The table of the sixteen inverses, written as a formula for each bit. */
INLINE void invert16(const __m128i in[4], __m128i out[4]) {
    __m128i a = in[0], b = in[1], c = in[2], d = in[3];
    out[0] = a ^ b ^ c ^ d ^ (c & (a ^ b ^ (b & (a ^ d))));
    out[1] = d ^ (a & b) ^ (c & (a ^ b)) ^ (d & b & ~a);
    out[2] = c ^ d ^ (a & (b ^ (c | d)));
    out[3] = b ^ c ^ d ^ (d & (a ^ (b | c)));
}

/* x = after(1 / before(x)) */
INLINE void invert_between(const uint8_t *before, const uint8_t *after, __m128i x[8]) {
    __m128i tower[8], *l = tower, *h = tower + 4, sum[4], d[4], scaled[4], inverse[4], result[8];
    apply(before, 8, x, tower);
    apply(square_times_13, 4, h, scaled);
    EACH_BIT(i, 4) {
        sum[i] = h[i] ^ l[i];
    }
    multiply16(l, sum, d);
    EACH_BIT(i, 4) {
        d[i] ^= scaled[i];
    }
    invert16(d, inverse);
    multiply16(sum, inverse, result);
    multiply16(h, inverse, result + 4);
    apply(after, 8, result, x);
}

INLINE void add_0x63(__m128i x[8]) {
    x[0] = ~x[0], x[1] = ~x[1], x[5] = ~x[5], x[6] = ~x[6];
}

INLINE void sub_bytes(__m128i x[8]) {
    invert_between(to_tower, from_tower_then_affine, x);
    add_0x63(x);
}

INLINE void inv_sub_bytes(__m128i x[8]) {
    add_0x63(x);
    invert_between(unaffine_then_to_tower, from_tower, x);
}
