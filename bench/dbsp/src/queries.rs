//! TPC-H queries 1, 3 and 5 as circuits. Decimals are in hundredths, and dates in days since 1970.

use std::{thread::available_parallelism, time::Duration};

use dbsp::{
    Runtime,
    utils::{Tup2, Tup3, Tup4, Tup6, Tup8},
};

use crate::{Outcome, feed::Feed, rounds::View};

const JANUARY_1_1994: i64 = 8766;
const JANUARY_1_1995: i64 = 9131;
const MARCH_15_1995: i64 = 9204;
const SEPTEMBER_2_1998: i64 = 10471;

type Two = Tup2<i64, i64>;
type Three = Tup3<i64, i64, i64>;
type Four = Tup4<i64, i64, i64, i64>;

/// Query 1.
pub fn pricing_summary(feed: &Feed, allowance: Duration) -> Outcome {
    let (circuit, (lines, output)) = Runtime::init_circuit(available_parallelism()?.get(), |circuit| {
        let (lines, line_handle) = circuit.add_input_zset::<Tup8<i64, u8, u8, i64, i64, i64, i64, i64>>();
        let totals = lines
            .flat_map_index(|&Tup8(_, flag, status, quantity, price, discount, tax, shipped)| {
                (shipped <= SEPTEMBER_2_1998).then_some((Tup2(flag, status), Tup4(quantity, price, discount, tax)))
            })
            .aggregate_linear(|&Tup4(quantity, price, discount, tax): &Four| {
                let discounted = price * (100 - discount);
                Tup6(quantity, price, discounted, discounted * (100 + tax), discount, 1_i64)
            })
            .map(|(&group, &sums)| Tup2(group, sums));
        Ok((line_handle, totals.accumulate_output()))
    })?;
    let inputs = vec![feed.input("lineitem", lines, |line| {
        Tup8(
            line.number("l_orderkey"),
            line.letter("l_returnflag"),
            line.letter("l_linestatus"),
            line.number("l_quantity"),
            line.number("l_extendedprice"),
            line.number("l_discount"),
            line.number("l_tax"),
            line.number("l_shipdate"),
        )
    })?];
    View { circuit, inputs, output }.run(feed.rounds, allowance, |&Tup2(Tup2(flag, status), sums)| {
        let Tup6(quantity, price, discounted, charge, discount, count) = sums;
        let (flag, status) = (char::from(flag), char::from(status));
        let means = [quantity, price, discount].map(|sum| format!("{:?}", sum as f64 / count as f64 / 100.0));
        format!("\"{flag}\", \"{status}\", {quantity}, {price}, {discounted}, {charge}, {}, {count}", means.join(", "))
    })
}

/// Query 3.
pub fn shipping_priority(feed: &Feed, allowance: Duration) -> Outcome {
    let (circuit, (handles, output)) = Runtime::init_circuit(available_parallelism()?.get(), |circuit| {
        let (customers, customer_handle) = circuit.add_input_zset::<Tup2<i64, String>>();
        let (orders, order_handle) = circuit.add_input_zset::<Four>();
        let (lines, line_handle) = circuit.add_input_zset::<Four>();

        let customers = customers.flat_map_index(|Tup2(key, segment)| (segment == "BUILDING").then_some((*key, ())));
        let orders = orders.flat_map_index(|&Tup4(key, customer, date, priority)| {
            (date < MARCH_15_1995).then_some((customer, Tup3(key, date, priority)))
        });
        let lines = lines.flat_map_index(|&Tup4(order, price, discount, shipped)| {
            (shipped > MARCH_15_1995).then_some((order, price * (100 - discount)))
        });
        let top = orders
            .join_index(&customers, |_, &Tup3(key, date, priority), _| Some((key, Tup2(date, priority))))
            .join_index(&lines, |&key, &Tup2(date, priority), &revenue| Some((Tup3(key, date, priority), revenue)))
            .aggregate_linear(|&revenue: &i64| revenue)
            .map_index(|(&Tup3(key, date, priority), &revenue)| ((), Tup4(-revenue, date, key, priority)))
            .topk_asc(10)
            .map(|(_, &Tup4(negated, date, key, priority))| Tup4(key, -negated, date, priority));
        Ok(((customer_handle, order_handle, line_handle), top.accumulate_output()))
    })?;
    let (customers, orders, lines) = handles;
    let inputs = vec![
        feed.input("customer", customers, |row| Tup2(row.number("c_custkey"), row.text("c_mktsegment").to_owned()))?,
        feed.input("orders", orders, |row| {
            let key = row.number("o_orderkey");
            Tup4(key, row.number("o_custkey"), row.number("o_orderdate"), row.number("o_shippriority"))
        })?,
        feed.input("lineitem", lines, |row| {
            let order = row.number("l_orderkey");
            Tup4(order, row.number("l_extendedprice"), row.number("l_discount"), row.number("l_shipdate"))
        })?,
    ];
    View { circuit, inputs, output }.run(feed.rounds, allowance, |Tup4(key, revenue, date, priority)| {
        format!("{key}, {revenue}, {date}, {priority}")
    })
}

/// Query 5.
pub fn local_supplier_volume(feed: &Feed, allowance: Duration) -> Outcome {
    let (circuit, (handles, output)) = Runtime::init_circuit(available_parallelism()?.get(), |circuit| {
        let (regions, region_handle) = circuit.add_input_zset::<Tup2<i64, String>>();
        let (nations, nation_handle) = circuit.add_input_zset::<Tup3<i64, i64, String>>();
        let (suppliers, supplier_handle) = circuit.add_input_zset::<Two>();
        let (customers, customer_handle) = circuit.add_input_zset::<Two>();
        let (orders, order_handle) = circuit.add_input_zset::<Three>();
        let (lines, line_handle) = circuit.add_input_zset::<Four>();

        let regions = regions.flat_map_index(|Tup2(key, name)| (name == "ASIA").then_some((*key, ())));
        let nations = nations
            .map_index(|Tup3(key, region, name)| (*region, Tup2(*key, name.clone())))
            .join_index(&regions, |_, Tup2(key, name), _| Some((*key, name.clone())));
        let suppliers = suppliers.map_index(|&key_and_nation| (key_and_nation, ()));
        let customers = customers
            .map_index(|&Tup2(key, nation)| (nation, key))
            .join_index(&nations, |&nation, &key, _| Some((key, nation)));
        let orders = orders.flat_map_index(|&Tup3(key, customer, date)| {
            (JANUARY_1_1994..JANUARY_1_1995).contains(&date).then_some((customer, key))
        });
        let lines = lines
            .map_index(|&Tup4(order, supplier, price, discount)| (order, Tup2(supplier, price * (100 - discount))));
        let revenues = orders
            .join_index(&customers, |_, &key, &nation| Some((key, nation)))
            .join_index(&lines, |_, &nation, &Tup2(supplier, revenue)| Some((Tup2(supplier, nation), revenue)))
            .join_index(&suppliers, |&Tup2(_, nation), &revenue, _| Some((nation, revenue)))
            .aggregate_linear(|&revenue: &i64| revenue)
            .join(&nations, |_, &revenue, name| Tup2(revenue, name.clone()));
        let handles = (region_handle, nation_handle, supplier_handle, customer_handle, order_handle, line_handle);
        Ok((handles, revenues.accumulate_output()))
    })?;
    let (regions, nations, suppliers, customers, orders, lines) = handles;
    let inputs = vec![
        feed.input("region", regions, |row| Tup2(row.number("r_regionkey"), row.text("r_name").to_owned()))?,
        feed.input("nation", nations, |row| {
            Tup3(row.number("n_nationkey"), row.number("n_regionkey"), row.text("n_name").to_owned())
        })?,
        feed.input("supplier", suppliers, |row| Tup2(row.number("s_suppkey"), row.number("s_nationkey")))?,
        feed.input("customer", customers, |row| Tup2(row.number("c_custkey"), row.number("c_nationkey")))?,
        feed.input("orders", orders, |row| {
            Tup3(row.number("o_orderkey"), row.number("o_custkey"), row.number("o_orderdate"))
        })?,
        feed.input("lineitem", lines, |row| {
            let order = row.number("l_orderkey");
            Tup4(order, row.number("l_suppkey"), row.number("l_extendedprice"), row.number("l_discount"))
        })?,
    ];
    View { circuit, inputs, output }.run(feed.rounds, allowance, |Tup2(revenue, name)| format!("\"{name}\", {revenue}"))
}
