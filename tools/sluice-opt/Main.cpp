#include "compiler/OptMain.h"

int main(int argc, char **argv) { return sluice::internal::optMain(argc, argv); }
