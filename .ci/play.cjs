// Usage: play.cjs SITE BROWSER PREFIX. Serves the game on loopback, plays it and saves pictures.
const assert = require("node:assert");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { chromium } = require("playwright-core");

const [site, executablePath, prefix] = process.argv.slice(2);
const types = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
const flags = ["--enable-unsafe-swiftshader", "--disable-quic", "--disable-background-networking"];

function serve(request, response) {
  const file = path.join(site, path.normalize(request.url));
  fs.readFile(file, (error, data) => {
    const type = types[path.extname(file)] ?? "application/octet-stream";
    response.writeHead(error ? 404 : 200, { "content-type": type }).end(data);
  });
}

async function play(page, port) {
  const errors = [];
  page.setDefaultTimeout(300_000);
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    console.log(message.text());
    if (message.type() === "error" || message.text().includes("ERROR")) errors.push(message.text());
  });
  const pictureAfter = async (frames, name) => {
    for (let frame = 0; frame < frames; frame++) await page.evaluate(() => new Promise(requestAnimationFrame));
    assert.deepEqual(errors, []);
    return page.screenshot({ path: `${prefix}-${name}.png` });
  };

  await page.goto(`http://127.0.0.1:${port}/index.html`);
  await page.waitForSelector("canvas");
  const started = await pictureAfter(40, "started");

  await page.keyboard.press("3");
  await pictureAfter(2, "playing");
  await page.mouse.move(500, 250);
  await pictureAfter(2, "playing");
  await page.mouse.down();
  await pictureAfter(2, "playing");
  await page.mouse.move(500, 400);
  await pictureAfter(2, "playing");
  await page.mouse.up();
  assert(!started.equals(await pictureAfter(60, "playing")), "the game stands still");
}

(async () => {
  const server = http.createServer(serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  const browser = await chromium.launch({ executablePath, args: flags });
  try {
    await play(await browser.newPage(), server.address().port);
  } finally {
    await browser.close();
    server.close();
  }
})();
