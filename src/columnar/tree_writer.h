// Writes one of DuckDB's trees, such as a parsed statement or a bound expression, as bytes that serve only to compare
// it with another. It has all that DuckDB would store, which `Equals` and `ToString` do not, but no place in the text.
#pragma once

#include <duckdb/common/serializer/serializer.hpp>

#include "base/bytes.h"

namespace lakelet {

class TreeWriter : public duckdb::Serializer {
 public:
  TreeWriter() { options.serialization_compatibility = duckdb::SerializationCompatibility::Latest(); }

  template <class Tree>
  void write(const Tree& tree) {
    OnObjectBegin();
    tree.Serialize(*this);
    OnObjectEnd();
  }
  ByteView bytes() const { return out_.view(); }

 protected:
  /// One of the members that lead from the root to what is being written, by DuckDB's number and name for it.
  struct Member {
    duckdb::field_id_t id;
    std::string_view tag;
    bool is_left_out;
  };

  virtual bool leaves_out(duckdb::field_id_t /*id*/, std::string_view /*tag*/) const { return false; }
  virtual void write_text(std::string_view text) { put('s', text); }
  /// The tag of the member that is being written, or of one so many levels above it. Empty beyond the root.
  std::string_view tag(std::size_t levels_up = 0) const {
    return levels_up < path_.size() ? path_[path_.size() - 1 - levels_up].tag : std::string_view();
  }

  void OnObjectBegin() override { put('{'); }
  void OnObjectEnd() override { put('}'); }

 private:
  void put(char kind, ByteView value = {}) {
    if (!path_.empty() && path_.back().is_left_out) return;
    out_.append({&kind, 1});
    out_.append_sized(value);
  }
  template <class Number>
  void put_number(Number number) {
    put('n', {reinterpret_cast<const char*>(&number), sizeof number});
  }

  void OnPropertyBegin(duckdb::field_id_t id, const char* name) final {
    const bool is_within_left_out = !path_.empty() && path_.back().is_left_out;
    path_.push_back(
        {id, name, is_within_left_out || name == std::string_view("query_location") || leaves_out(id, name)});
    put(':', name);
  }
  void OnPropertyEnd() final { path_.pop_back(); }
  void OnOptionalPropertyBegin(duckdb::field_id_t id, const char* name, bool present) final {
    if (present) OnPropertyBegin(id, name);
  }
  void OnOptionalPropertyEnd(bool present) final {
    if (present) OnPropertyEnd();
  }
  void OnListBegin(duckdb::idx_t /*count*/) final { put('['); }
  void OnListEnd() final { put(']'); }
  void OnNullableBegin(bool present) final { put(present ? '+' : '-'); }
  void OnNullableEnd() final {}

  void WriteNull() final { put('0'); }
  void WriteValue(char value) final { put_number(value); }
  void WriteValue(bool value) final { put_number(value); }
  void WriteValue(std::uint8_t value) final { put_number(value); }
  void WriteValue(std::int8_t value) final { put_number(value); }
  void WriteValue(std::uint16_t value) final { put_number(value); }
  void WriteValue(std::int16_t value) final { put_number(value); }
  void WriteValue(std::uint32_t value) final { put_number(value); }
  void WriteValue(std::int32_t value) final { put_number(value); }
  void WriteValue(std::uint64_t value) final { put_number(value); }
  void WriteValue(std::int64_t value) final { put_number(value); }
  void WriteValue(duckdb::hugeint_t value) final { put_number(value); }
  void WriteValue(duckdb::uhugeint_t value) final { put_number(value); }
  void WriteValue(float value) final { put_number(value); }
  void WriteValue(double value) final { put_number(value); }
  void WriteValue(duckdb::string_t value) final { write_text({value.GetData(), value.GetSize()}); }
  void WriteValue(const std::string& value) final { write_text(value); }
  void WriteValue(const char* value) final { write_text(value); }
  void WriteDataPtr(duckdb::const_data_ptr_t start, duckdb::idx_t size) final {
    put('b', {reinterpret_cast<const char*>(start), size});
  }

  std::vector<Member> path_;
  ByteBuffer out_;
};

}  // namespace lakelet
