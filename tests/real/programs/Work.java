// Time in compiled and interpreted Java, the collector and zlib.
import java.util.*;
import java.util.zip.Deflater;

public class Work {
	static int fibonacci(int n) {
		return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	}

	static byte[] sortRecords(int count) {
		Map<String, Integer> records = new TreeMap<>();
		for (int i = 0; i < count; i++)
			records.put("item " + i * 7919 % 100003, i);
		return records.toString().getBytes();
	}

	public static void main(String[] words) {
		long total = 0;
		for (int round = 0; round < 15; round++) {
			Deflater deflater = new Deflater();
			deflater.setInput(sortRecords(40000));
			deflater.finish();
			total += fibonacci(35) + deflater.deflate(new byte[1 << 20]);
		}
		System.out.println(total);
	}
}
