// The painter of a world that gives only pictures. A world's own script defines `painter(facts)` in the same way:
//   add(scene)        takes the next scene. The others are given a scene's index.
//   draw(pen, index)  draws on a square canvas that has been cleared, and may return a promise.
//   key(index)        lists {text, color, mark, share}, of which only the text is needed.
//   things(index)     lists what can be pointed at, as {at: [x, y] from 0 to 1, tell: () => text}.
// It may also offer several ways to color its things. `draw` and `key` then get the chosen one as their last argument.
//   colorings()       lists their names, the most telling first.
//   curve(coloring)   gives a chart over time, as {label, within: [least, most], series: [{name, color, value}]}.
function painter() {
  const sources = [];
  let wanted;
  return {
    add: scene => sources.push(`data:image/png;base64,${scene.png}`),
    async draw(pen, index) {
      const picture = wanted = element("img", {src: sources[index]});
      await picture.decode();
      if (picture === wanted) pen.drawImage(picture, 0, 0, pen.canvas.width, pen.canvas.height);
    },
    key: () => [],
    things: () => [],
  };
}
