#include "machine/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <functional>
#include <memory>
#include <variant>

#include "base/error.hpp"
#include "base/system/user_folder.hpp"

namespace hetscope::machine {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x68657473;  // "hets"
/// Raised only for a change that older readers would misread. New keys and kinds need none.
constexpr std::int64_t version = 1;
constexpr int patience_ms = 30'000;

constexpr std::array tables{
    "CREATE TABLE entries (number INTEGER PRIMARY KEY AUTOINCREMENT, machine TEXT NOT NULL)",
    "CREATE TABLE parts (id INTEGER PRIMARY KEY, entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,"
    " kind TEXT NOT NULL, name TEXT NOT NULL, measured TEXT NOT NULL, source TEXT NOT NULL)",
    "CREATE TABLE figures (part INTEGER NOT NULL REFERENCES parts ON DELETE CASCADE, key TEXT NOT NULL,"
    " value REAL NOT NULL, PRIMARY KEY (part, key))"};

struct Row {
  sqlite3_stmt* statement;

  [[nodiscard]] std::int64_t integer(int column) const { return sqlite3_column_int64(statement, column); }
  [[nodiscard]] double real(int column) const { return sqlite3_column_double(statement, column); }
  [[nodiscard]] std::string text(int column) const {
    const unsigned char* bytes = sqlite3_column_text(statement, column);
    return {bytes, bytes + sqlite3_column_bytes(statement, column)};
  }
};

/// One transaction. Unless it is committed, nothing changes.
class Transaction {
 public:
  using Value = std::variant<std::int64_t, double, std::string>;

  Transaction(fs::path file, bool writes) : file_(std::move(file)) {
    sqlite3* opened = nullptr;
    // A reader too may have to roll back what a killed writer left.
    const int status = sqlite3_open_v2(fs::absolute(file_).c_str(), &opened,
                                       SQLITE_OPEN_READWRITE | (writes ? SQLITE_OPEN_CREATE : 0), nullptr);
    connection_.reset(opened);
    check(status);
    sqlite3_busy_timeout(opened, patience_ms);
    run("PRAGMA foreign_keys = ON");
    run(writes ? "BEGIN IMMEDIATE" : "BEGIN");
    is_blank_ = integer("SELECT count(*) FROM sqlite_master") == 0;
    if (!is_blank_) check_format();
    if (is_blank_ && writes) create();
  }

  [[nodiscard]] bool is_blank() const { return is_blank_; }

  void run(const std::string& sql, const std::vector<Value>& values = {},
           const std::function<void(Row)>& visit = {}) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement{prepared, sqlite3_finalize};
    for (int place = 0; const Value& value : values) check(bind(prepared, ++place, value));
    int status = 0;
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) visit({prepared});
    if (status != SQLITE_DONE) check(status);
  }

  /// Returns the row's id.
  std::int64_t insert(const std::string& sql, const std::vector<Value>& values) {
    run(sql, values);
    return sqlite3_last_insert_rowid(connection_.get());
  }

  std::int64_t integer(const std::string& sql) {
    std::int64_t value = 0;
    run(sql, {}, [&](Row row) { value = row.integer(0); });
    return value;
  }

 private:
  static int bind(sqlite3_stmt* statement, int place, const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value))
      return sqlite3_bind_text64(statement, place, text->data(), text->size(), nullptr, SQLITE_UTF8);
    if (const auto* real = std::get_if<double>(&value)) return sqlite3_bind_double(statement, place, *real);
    return sqlite3_bind_int64(statement, place, std::get<std::int64_t>(value));
  }

  void check(int status) const {
    if (status != SQLITE_OK) throw FileError(file_, sqlite3_errmsg(connection_.get()));
  }

  void check_format() {
    if (integer("PRAGMA application_id") != application_id)
      throw FileError(file_, "it is an SQLite database, but not of hetscope's machines");
    if (const std::int64_t found = integer("PRAGMA user_version"); found > version) {
      throw FileError(
          file_, fmt::format("it is of format {}, and this hetscope reads up to {}; use a newer one", found,
                             version));
    }
  }

  void create() {
    run(fmt::format("PRAGMA application_id = {}", application_id));
    run(fmt::format("PRAGMA user_version = {}", version));
    for (const char* table : tables) run(table);
  }

  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
  bool is_blank_ = false;
};

std::string numbered_name(const Entry& entry) {
  return fmt::format("{}@{}", entry.added.name, entry.number);
}

}  // namespace

Database::Database() : file_(user_folder("XDG_DATA_HOME", ".local/share") / "hetscope/machines.sqlite") {}

std::vector<Entry> Database::entries() const {
  if (std::error_code unreachable; !fs::exists(file_, unreachable)) return {};
  Transaction transaction{file_, false};
  if (transaction.is_blank()) return {};
  std::map<std::int64_t, std::map<Figure, double>> by_part;
  transaction.run("SELECT part, key, value FROM figures", {}, [&](Row row) {
    if (row.real(2) <= 0 || !std::isfinite(row.real(2)))
      throw FileError(file_, fmt::format("it is damaged: a {} is no positive number", row.text(1)));
    if (const auto figure = figure_with_key(row.text(1))) by_part[row.integer(0)][*figure] = row.real(2);
  });
  std::vector<Entry> all;
  transaction.run(
      "SELECT number, machine, id, kind, name, measured, source FROM entries JOIN parts ON entry = number "
      "ORDER BY number, id",
      {}, [&](Row row) {
        if (all.empty() || all.back().number != row.integer(0))
          all.push_back({row.integer(0), {row.text(1)}});
        if (const auto kind = kind_with_key(row.text(3)))
          all.back().added.put({*kind, row.text(4), by_part[row.integer(2)], row.text(5), row.text(6)});
      });
  return all;
}

std::optional<Profile> Database::find(std::string_view name) const {
  std::map<std::string, Profile, std::less<>> machines;
  for (const Entry& entry : entries()) {
    Profile& profile = machines.try_emplace(entry.added.name, Profile{entry.added.name}).first->second;
    for (const Part& part : entry.added.parts) profile.put(part);
    if (numbered_name(entry) == name) return Profile{std::string{name}, profile.parts};
  }
  const auto found = machines.find(name);
  return found == machines.end() ? std::nullopt : std::optional{found->second};
}

void Database::add(const Profile& profile) const {
  std::error_code error;
  fs::create_directories(file_.parent_path(), error);
  if (error) throw FileError(file_.parent_path(), error.message());
  Transaction transaction{file_, true};
  const std::int64_t entry = transaction.insert("INSERT INTO entries (machine) VALUES (?)", {profile.name});
  for (const Part& part : profile.parts) {
    const std::int64_t id =
        transaction.insert("INSERT INTO parts (entry, kind, name, measured, source) VALUES (?, ?, ?, ?, ?)",
                           {entry, std::string{key_of(part.kind)}, part.name, part.measured, part.source});
    for (const auto& [figure, value] : part.figures)
      transaction.run("INSERT INTO figures VALUES (?, ?, ?)", {id, std::string{info_of(figure).key}, value});
  }
  transaction.run("COMMIT");
}

std::size_t Database::remove(std::string_view name) const {
  std::vector<Entry> doomed = entries();
  std::erase_if(doomed,
                [&](const Entry& entry) { return entry.added.name != name && numbered_name(entry) != name; });
  if (doomed.empty()) return 0;
  Transaction transaction{file_, true};
  for (const Entry& entry : doomed) transaction.run("DELETE FROM entries WHERE number = ?", {entry.number});
  transaction.run("COMMIT");
  return doomed.size();
}

std::optional<Profile> find_stored(const std::string& name,
                                   const std::function<void(const std::string&)>& warn) try {
  return name.empty() ? std::nullopt : Database{}.find(name);
} catch (const FileError& error) {
  warn(fmt::format("{}; going on without the machine's profile", error.what()));
  return {};
}

}  // namespace hetscope::machine
