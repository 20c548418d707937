// Sets up std::cout and its kin for a graded function, before anything is counted.
#include <ios>

static std::ios_base::Init streams;
