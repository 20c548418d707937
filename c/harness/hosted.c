/* The entry of a kernel that starts threads, and so is linked with the C library. */
int target_main(void);

int main(void) {
    return target_main();
}
