import { useInfiniteQuery } from "@tanstack/react-query";
import { RotateCw, SearchX } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { navigate, to, useAddressQuery } from "../app/location";
import { Button } from "../ui/Button";
import { Note } from "../ui/Note";
import { PageHeader } from "../ui/PageHeader";
import { Empty, Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { useSettled } from "../ui/useSettled";
import { FilterBar } from "./FilterBar";
import { chosenIn, type Filter } from "./filters";
import "./log.css";

interface Props<Row> {
  /** Its name in the address. */
  page: string;
  title: string;
  /** What it lists, in the plural. */
  noun: string;
  whenEmpty?: string;
  filters: readonly Filter[];
  columns: readonly Column<Row>[];
  keyOf(row: Row): string | number;
  fetchPage(query: URLSearchParams): Promise<{ rows: Row[]; cursor: string | null }>;
  /** Shown above the list. */
  children?: ReactNode;
}

/** A filtered list that the server pages by cursor, newest first. */
export function LogPage<Row>({
  page,
  title,
  noun,
  whenEmpty = `There are no ${noun} yet`,
  filters,
  columns,
  keyOf,
  fetchPage,
  children,
}: Props<Row>) {
  const address = useAddressQuery();
  const chosen = useMemo(() => chosenIn(address, filters), [address, filters]);
  const asked = useSettled(chosen);
  const list = useInfiniteQuery({
    queryKey: ["log", page, asked],
    queryFn: ({ pageParam }) => fetchPage(new URLSearchParams({ ...asked, ...pageParam })),
    initialPageParam: {},
    getNextPageParam: ({ cursor }) => (cursor ? { cursor } : undefined),
    gcTime: 0,
  });

  const table = (rows: Row[]) => {
    if (rows.length) return <Table label={title} columns={columns} rows={rows} keyOf={keyOf} />;
    if (Object.keys(asked).length)
      return <Empty icon={SearchX} title={`No ${noun} match these filters`} />;
    return <Empty title={whenEmpty} />;
  };
  return (
    <>
      <PageHeader title={title}>
        <span className="spacer" />
        <Button icon={RotateCw} disabled={list.isFetching} onClick={() => list.refetch()}>
          Refresh
        </Button>
      </PageHeader>
      <div className="page-body stack">
        <FilterBar
          filters={filters}
          chosen={chosen}
          onChange={(next) => navigate(to.page(page, next), "replaceState")}
        />
        {children}
        {list.data && list.error && <Note tone="red">{list.error.message}</Note>}
        <Loaded query={list} what={`the ${noun}`}>
          {({ pages }) => table(pages.flatMap(({ rows }) => rows))}
        </Loaded>
        {list.hasNextPage && (
          <Button disabled={list.isFetching} onClick={() => list.fetchNextPage()}>
            Show older {noun}
          </Button>
        )}
      </div>
    </>
  );
}
