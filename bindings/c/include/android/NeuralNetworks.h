/* The path by which Android programs include the API. */
#include "../NeuralNetworks.h"
