#pragma once

#include "importers/correlated/document.hpp"
#include "importers/files/database.hpp"

namespace hetscope::nsight {

/// Reads an SQLite export of Nsight Systems: a document for each process.
std::vector<correlated::Document> read(const Database& database, Health& health);

/// Reads a .nsys-rep, through an export by the installed nsys. Without one, the error gives the command.
std::vector<correlated::Document> read_report(Input& input, Health& health);

}  // namespace hetscope::nsight
