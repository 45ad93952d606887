/** Text in which `backticks` mark code, as the server's messages do. Nothing else is markup. */
export function Sentence({ children }: { children: string }) {
  return (
    <span className="sentence">
      {children
        .split(/`([^`]*)`/)
        .map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}
    </span>
  );
}
