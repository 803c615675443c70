// Reads a JSON file and has simdjson validate all of it: about the least that any reader of it must do.

#include <simdjson.h>

int main(int argc, char** argv) {
  simdjson::dom::parser parser;
  return argc == 2 && parser.load(argv[1]).error() == simdjson::SUCCESS ? 0 : 1;
}
