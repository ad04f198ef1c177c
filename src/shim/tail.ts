/** Keeps the last bytes of a stream, and says so at the top when there were more. */
export function createTail(limit: number) {
  const chunks: Buffer[] = [];
  let kept = 0;
  let total = 0;
  return {
    add(chunk: Buffer) {
      chunks.push(chunk);
      kept += chunk.length;
      total += chunk.length;
      while (kept - (chunks[0]?.length ?? 0) >= limit) kept -= chunks.shift()?.length ?? 0;
    },
    text() {
      const text = Buffer.concat(chunks).subarray(-limit).toString();
      return total > limit ? `[${total - limit} earlier bytes left out]\n${text}` : text;
    },
  };
}
